"""What the office settles about sheets and letters. None of it makes a revision or unsigns anything."""
