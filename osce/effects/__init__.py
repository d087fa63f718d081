"""What the ratings show of their raters: who is linked to whom, and how far each marks from the rest."""
