"""Making, filling, sharing and deleting projects, and moving chats between them."""
