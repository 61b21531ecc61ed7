"""The web page: static files, and the few calls of the API that they make."""
