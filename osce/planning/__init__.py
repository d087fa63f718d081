"""Exams that have not been sat: the simulator."""
