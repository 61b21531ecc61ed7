"""Ranking a collection: the one scoring function, and the search that is built on it."""
