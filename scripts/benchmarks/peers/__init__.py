"""Other people's programs: how to ask each one a question, and how to read its answer."""
