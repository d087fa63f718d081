"""The pages for signing in, for accounts, and for who may open an exam."""
