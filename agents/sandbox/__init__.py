"""Runs a model's code in bubblewrap, on a copy of a workspace. No Django. See docs/sandbox.md."""
