"""How posts spread, and how novel and diverse what users read is."""
