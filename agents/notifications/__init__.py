"""Sends notifications by mail and webhook, and keeps each person's choices about that."""
