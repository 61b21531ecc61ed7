"""Training: prepare the images on Ray Data, then run the ranks on Ray Train."""
