"""What pages and documents say of raters."""
