"""Who may be named: the types that mark a name, finding names in text, pseudonyms, and small groups."""
