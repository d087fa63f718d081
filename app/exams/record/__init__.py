"""An exam's record: its history, its sign-off, checking that later, and removing it."""
