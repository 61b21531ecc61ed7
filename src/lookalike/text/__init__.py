"""Strings in comparable forms: ids, words, dates and numbers."""
