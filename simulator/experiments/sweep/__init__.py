"""Sweeps: from a scenario's [sweep] table to arms, runs, stored results, effects and a report."""
