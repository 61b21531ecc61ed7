"""The HTTP calls behind the web page."""
