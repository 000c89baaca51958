"""Exact values of two-player games."""
