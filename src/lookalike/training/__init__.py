"""Instance discrimination over a sharded memory bank. It needs PyTorch alone, and no Ray."""
