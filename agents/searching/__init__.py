"""Compares texts by their words, for searches and for an answer's sources. No Django."""
