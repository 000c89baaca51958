"""Timing searches against the position counts of theory."""
