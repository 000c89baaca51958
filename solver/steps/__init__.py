"""The small steps, none recursive, that the kernels are made of. All are compiled inline."""
