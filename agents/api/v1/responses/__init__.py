"""The Responses API, as this server offers it."""
