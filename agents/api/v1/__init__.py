"""Agents as models, in OpenAI's format."""
