"""The native loop that replays a captured step. It is compiled once, and serves every model."""
