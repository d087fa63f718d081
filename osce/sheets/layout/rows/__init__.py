"""Which rows below the headings hold marks, and what the others are."""
