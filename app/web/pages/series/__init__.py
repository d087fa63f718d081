"""The routes of a series. Its pages are shown within one of its exams."""
