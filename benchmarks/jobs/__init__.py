"""One module an area. Each has a list `JOBS`."""
