"""Long solves: split into jobs, recorded in a checkpoint, and run here or on a Dask cluster."""
