"""The goals of `tradeoff`. A class with a `name` in any module here is found by that name."""
