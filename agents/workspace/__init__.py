"""A chat's files: what a thread has, the bytes behind them, and how a run changes them."""
