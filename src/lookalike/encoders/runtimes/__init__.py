"""Where a network runs: in PyTorch on a GPU, and converted for OpenVINO on a CPU."""
