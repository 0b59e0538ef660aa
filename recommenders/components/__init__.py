"""Names to classes, typed settings, and the errors of both."""
