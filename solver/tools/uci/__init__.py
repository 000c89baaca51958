"""The Universal Chess Interface, through which a chess GUI uses the search."""

from solver.tools.uci.session import Session

__all__ = ["Session"]
