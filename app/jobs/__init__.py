"""Taking in work, and handing it to the workers."""
