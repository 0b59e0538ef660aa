"""What a run holds, and the view of the present that rules get."""
