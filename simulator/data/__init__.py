"""From files, frames and generators to a Dataset."""
