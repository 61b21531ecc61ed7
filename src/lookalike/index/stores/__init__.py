"""Approximate nearest-neighbour stores, behind one protocol."""
