"""Tables from files and frames, and their cells as ids, numbers and times."""
