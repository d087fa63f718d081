"""Exams that have not been sat: plans for the next one, and the simulator."""
