"""People, the secrets that let them in, and their roles on exams."""
