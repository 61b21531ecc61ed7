"""The index of names, and of the words that were read in images."""
