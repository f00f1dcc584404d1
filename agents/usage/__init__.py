"""Reports on what has been spent, and on stops."""
