"""Table studies: one search, repeated with many tables and algorithms."""
