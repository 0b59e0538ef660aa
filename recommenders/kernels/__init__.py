"""Compiled loops: top k, sparse sums, cascades, random draws and threads."""
