"""Measuring a collection against labelled query sets."""
