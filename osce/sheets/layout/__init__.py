"""From sheets to tables: where the headings are, and what each column and row is."""
