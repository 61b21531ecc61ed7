"""Published data sets, read in the layouts in which they come."""
