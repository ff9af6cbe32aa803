"""Trading time for memory: running part of a model again during the backward pass."""
