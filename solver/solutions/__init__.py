"""Strongly solved games: retrograde analysis, and storing and looking up what it finds."""
