"""What is built on the engine: counts, labels, matches, agents, UCI, timings and pictures."""
