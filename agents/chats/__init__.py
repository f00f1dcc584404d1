"""Conversations as people keep them: shared, filed, searched, and with files attached."""
