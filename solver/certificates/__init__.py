"""Certificates: strategies that pin a value, and checking them. Nothing here imports a search."""
