"""The routes of the pages, and of the forms on them. `menu` lists the pages of an exam."""
