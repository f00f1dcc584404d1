"""Members' own agents: making, sharing, trying and deleting them."""
