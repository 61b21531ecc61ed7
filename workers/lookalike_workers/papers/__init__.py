"""Rerunning the tables of the two papers on a copy of their data sets."""
