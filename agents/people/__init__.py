"""Who may sign in, and how they come to."""
