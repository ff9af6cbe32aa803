"""Programs to run and to read. Each starts with `python -m minitorch.examples.NAME`."""
