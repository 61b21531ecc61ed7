"""The networks, each written once in PyTorch.

Every one maps uint8 canvases of shape (n, side, side, 3) to features of shape (n, d).
"""
