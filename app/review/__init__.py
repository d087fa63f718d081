"""What the committee does with a result: reading it, remarking on it and signing it."""
