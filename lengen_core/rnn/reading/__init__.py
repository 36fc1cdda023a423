"""From a checkpoint to a module, and from a module to the graph of one step."""
