"""Sheets that stand beside the marks: the class list, and the blueprint."""
