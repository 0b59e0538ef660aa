"""Fitting organic growth to a network's past, and setting it beside the real future."""
