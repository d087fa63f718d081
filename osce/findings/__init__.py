"""The catalogue of findings: everything that a committee may be told, with its threshold, wording and advice."""
