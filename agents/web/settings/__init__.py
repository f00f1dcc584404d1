"""The settings: their frame, and the pages on which people set their own."""
