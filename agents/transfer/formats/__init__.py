"""Our own format, and others' turned into it. No Django: these run in a child process."""
