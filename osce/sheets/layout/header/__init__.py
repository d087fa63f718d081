"""A sheet's headings: which row they are on, the amounts in them, and the blocks that they stand under."""
