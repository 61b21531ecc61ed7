"""Indexing: scan, plan, extract features on Ray Data, build a version and publish it."""
