"""What each column is for. Its heading suggests a role, and its values decide."""
