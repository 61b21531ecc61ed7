"""Screening a portfolio of marks against what has arrived in a collection."""
