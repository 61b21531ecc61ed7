"""Vectors: their files, and the Qdrant stores that search them."""
