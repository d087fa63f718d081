"""An exam's marks for other programs: a specification for Linacre's Facets, and tidy CSV for R."""
