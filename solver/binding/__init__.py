"""From a game's rules to code that can be called: compiling, guarding and checking them."""
