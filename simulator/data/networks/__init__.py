"""Networks from edge lists, graph files and graphs in memory."""
