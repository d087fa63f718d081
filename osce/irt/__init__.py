"""The Bayesian model of raters and items (Uto et al. 2024)."""
