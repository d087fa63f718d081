"""The pages on which the office prepares the sheets and letters."""
