"""Documents and exports as they leave the server, for pages and the API alike."""
