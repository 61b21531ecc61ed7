"""The XML that trademark offices publish: one small reader for each format."""
