"""Thousands of runs on two workers, with all that people and faults can do to them."""
