"""How users behave. A class with a `name` in one of these modules is found by that name."""
