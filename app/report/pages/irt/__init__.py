"""The pages that show the models of items."""
