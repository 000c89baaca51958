"""Compiling a user's rules so that they mean what Python means.

Wherever the machine code could differ from Python, it either does as Python does or raises a
``Doubt``. The guard round the rule then asks the Python function, so a doubt costs only time.
"""
