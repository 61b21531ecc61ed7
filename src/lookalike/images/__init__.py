"""From the bytes of a file to the views that an encoder sees."""
