"""What each mark is worth, what it is out of, and what it is multiplied by."""
