"""A result as blocks, which pages render. Nothing here computes a statistic."""
