"""`python -m minitorch script.py` runs a PyTorch program on minitorch."""

from .compat._runner import main

if __name__ == "__main__":
    main()
