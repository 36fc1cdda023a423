"""The smallest automaton that fits: exact search, and the heuristics that propose fits."""
