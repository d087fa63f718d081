"""Sittings joined over the years, by the stations and raters that come back.

Each sitting is first made into a `digest`. `joining.join` then gives a `Series`, and docs/methods.md has the method.
"""
