"""From tables to ratings: what each mark is worth, and whether the exam makes sense as a whole."""
