"""Colonel Blotto: equilibria, tournaments and best replies."""
