"""What a board should doubt about a standard, and what other methods make of it."""
