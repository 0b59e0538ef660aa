"""Posts from tables and from the platforms' own records."""
