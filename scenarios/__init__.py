"""Ready-to-run scenario files. They ship in the wheel and run by name."""
