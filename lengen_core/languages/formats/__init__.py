"""Files of automata, grammars and samples, one format to a module."""
