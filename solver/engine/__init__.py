"""Running the kernels: binding, threads, clock and progress, and results."""
