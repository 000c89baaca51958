"""Reading users' files as people type and save them."""
