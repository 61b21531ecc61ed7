"""Encoders: a record of how images become features, and the runtimes that follow it."""
