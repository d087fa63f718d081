"""Holding returning items to their earlier estimates, so that two sittings share a scale."""
