"""What stopproject is measured against."""
