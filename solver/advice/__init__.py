"""What would help a job that has stalled or does not fit. It only suggests, and changes nothing."""
