"""What is recorded. A Collector with a `name` in any module here is part of every run."""
