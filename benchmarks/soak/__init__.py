"""Thousands of runs on two workers, with random stops, hang-ups and faults."""
