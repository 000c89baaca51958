"""How large games are: counted, estimated and bounded."""
