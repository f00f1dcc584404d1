"""How well, and how quickly, an agent's documents are searched. See docs/documents.md."""
