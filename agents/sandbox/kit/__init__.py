"""Files for the sandbox's own Python, which has none of the app's libraries."""
