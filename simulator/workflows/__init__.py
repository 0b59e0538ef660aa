"""Whole jobs, from a scenario to a folder with its tables and report."""
