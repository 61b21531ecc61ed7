"""A collection on disk: reading a version of it, and committing the next."""
