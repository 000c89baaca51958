"""Ordinary Python that Numba lacks, rewritten as what it has. ``rewriting.py`` is the way in.

To add an idiom, add its template to ``templates.py``. Only what is compiled is rewritten, so the
referee compares it with the function as it was written.
"""
