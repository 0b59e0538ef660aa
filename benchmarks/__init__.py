"""Times and peak memory of every job, as ratios to a SciPy yardstick from the same run."""
