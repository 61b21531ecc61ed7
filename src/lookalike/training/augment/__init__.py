"""Augmentations of whole batches. Each sample is changed by its own row of uniform `params`."""
