"""From collectors to tables."""
