"""The fields of the larger forms, and what their answers do to the settings. Their routes are in `pages`."""
