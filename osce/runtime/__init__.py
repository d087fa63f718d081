"""What the statistics need of the machine: child processes, conda packages and scratch folders."""
