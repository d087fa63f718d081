"""What an exam is: its ratings, its settings, the changes that a board makes, and its pseudonyms."""
