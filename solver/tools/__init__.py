"""Studies that run many searches, and the tables and plots that report them."""
