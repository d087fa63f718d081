"""The rule and each decision, in sentences and printed figures."""
