"""The statistics of OSCE Board: files in, typed results out."""
