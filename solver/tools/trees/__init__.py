"""Pictures of the tree that a kernel searched."""
