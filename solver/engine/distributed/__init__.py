"""Long solves, split into jobs so that they can be resumed or shared among machines.

``planner`` keeps the top of the game tree and says which positions are worth searching.
``coordinator`` hands those out as ``jobs``, to this process or to a Dask ``cluster``, and records
each answer in a ``checkpoint``.
"""
