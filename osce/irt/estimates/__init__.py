"""From a model's draws to estimates, checks of fit and findings."""
