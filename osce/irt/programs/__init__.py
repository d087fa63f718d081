"""The twin of each program in stan/: it lays out the data, and turns what was sampled into effects."""
