"""The methods of solving, a file to each. ``chooser.py`` picks among them."""
