"""From a scenario file to a run that is checked and ready."""
