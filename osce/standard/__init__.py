"""The standard by borderline regression (Hejri et al. 2013), and who passes under it."""
