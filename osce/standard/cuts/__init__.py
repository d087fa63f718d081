"""The cuts of stations and domains, their errors, and how exact a score is."""
