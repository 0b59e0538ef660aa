"""Runs and sweeps, their results on disk, and the report."""
