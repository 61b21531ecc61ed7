"""Turning folders, archives, buckets and tables into changes to the marks."""
