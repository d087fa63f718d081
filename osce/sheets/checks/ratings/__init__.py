"""Whose each mark is: its candidate, its station and its attempt, and whether they were there."""
