"""Where images come from: folders, archives and object storage."""
