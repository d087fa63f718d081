"""What every request passes before its route: who sent it, what right it needs, and whether it has acted already."""
