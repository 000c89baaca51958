"""What any job needs, whatever the game: a clock and threads, memory, files and reports."""
