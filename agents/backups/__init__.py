"""One archive of an install, which opens on either database and in every later release."""
