"""Getting signed results to their readers: who they are, what they have been told, and their links."""
