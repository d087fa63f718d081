"""The files of Linacre's program Facets, as its manual at winsteps.com/facetman describes them.

That program calls candidates, raters and items "facets" too. Here each is an `ElementList`, since a facet in the rest
of the code is something like a site or a day.

`specification` reads the instructions, and `data` makes a sheet of each file of data, with a row for each line and a
column for each field. Corrections are laid over that sheet as over any other. `table` then gives its marks to the
usual checks, with the `roles` that the lists have.
"""
