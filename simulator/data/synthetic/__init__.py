"""A seeded synthetic population: a growing network, and posts for it or for a real one."""
