"""What the platform does: the "who to follow" service."""
