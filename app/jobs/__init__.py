"""Queueing work, and handing it to the workers."""
