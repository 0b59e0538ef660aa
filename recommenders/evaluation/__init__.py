"""Judging recommenders against held-out links."""
