"""What becomes of a network under a recommender."""
