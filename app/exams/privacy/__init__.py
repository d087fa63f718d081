"""What each reader may see: names, private files, and what others have typed."""
