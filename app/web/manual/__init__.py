"""The manual, as the product shows it: the Markdown files of `docs`, and links to them from the other pages."""
