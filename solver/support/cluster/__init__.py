"""Reaching a Dask cluster, or starting one, and checking its workers."""
