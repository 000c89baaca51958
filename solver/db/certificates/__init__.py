"""Certificates: strategies that pin a value, and checking them. Nothing here can import a search."""
