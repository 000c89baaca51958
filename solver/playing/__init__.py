"""Playing games move by move: against a person, or for a chess GUI."""
