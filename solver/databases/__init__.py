"""Endgame databases: building them, storing them and handing them to the kernels."""
