"""Agents and offered models, in OpenAI's two formats. Chat completions are read in requests.py."""
