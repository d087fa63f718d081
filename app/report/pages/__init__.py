"""Each page of results, as blocks. Nothing here computes a statistic."""
