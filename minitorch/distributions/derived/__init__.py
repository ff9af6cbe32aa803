"""Distributions that are made from simpler ones: folded, mixed, or spread from discrete values over continuous ones."""
