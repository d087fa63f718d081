"""What pages and documents say of the model of items."""
