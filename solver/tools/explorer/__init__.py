"""The explorer: a page on which to play through a solved game. See ``docs/guide/explorer.md``."""
