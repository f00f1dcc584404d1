"""One client for each way in which an answer can be asked for, read and stopped."""
