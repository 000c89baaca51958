"""The methods that visit every position, and the tables that they fill."""
