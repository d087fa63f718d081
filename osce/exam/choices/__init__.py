"""What the exam office and the board decide: the settings, the regulations within them, and the board's changes."""
