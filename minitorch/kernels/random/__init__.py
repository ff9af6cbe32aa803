"""Random draws, and dropout's masks."""
