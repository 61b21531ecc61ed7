"""The marks, their fields and their versions, in SQLite."""
