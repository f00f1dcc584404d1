"""Requests from clients that keep their own history, and the conversations that they add up to."""
