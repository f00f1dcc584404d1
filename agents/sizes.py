"""The unit in which limits on bytes are set, and told to people."""

MEGABYTE = 1024 * 1024
