"""Communities, and the measures of how many ties are weak."""
