"""Parts that several pages and documents share, or that a long page is made of."""
