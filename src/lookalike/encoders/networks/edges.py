"""Where a mark's edges lie, and which way they run.

A mark has nearly the same edges whether it is filled, outlined, recoloured or reversed. That is
what networks trained on photographs are worst at, above all for plain geometric marks.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, conv2d, normalize, pad

from lookalike.encoders.record import EDGE_CELLS, EDGE_DIRECTIONS

# In cells. An edge also counts a little for the cells around its own.
_SPREAD = 0.55
# A step of this much from black to white counts half. Grain counts for nothing, and all ink alike.
_FAINT = 0.1


class Edges(nn.Module):
    """From canvases (n, side, side, 3) to unit histograms of oriented gradients.

    Larger canvases are first reduced by a whole factor, to `working_side` or a little more.
    """

    def __init__(self, side: int, working_side: int = 64) -> None:
        super().__init__()
        self.reduction = max(1, side // working_side)
        sobel = torch.tensor([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]]) / 4
        turns = (torch.arange(EDGE_DIRECTIONS) * torch.pi / EDGE_DIRECTIONS).view(-1, 1, 1, 1)
        self.slopes = nn.Buffer(turns.cos() * sobel + turns.sin() * sobel.T, persistent=False)
        pixels = side // self.reduction
        places = (torch.arange(pixels) + 0.5) * EDGE_CELLS / pixels
        distances = places - (torch.arange(EDGE_CELLS)[:, None] + 0.5)
        self.cells = nn.Buffer(torch.exp(-((distances / _SPREAD) ** 2) / 2), persistent=False)

    def forward(self, canvases: Tensor) -> Tensor:
        grey = canvases.to(self.cells.dtype).mean(dim=3)[:, None] / 255
        grey = pad(avg_pool2d(grey, self.reduction), (1, 1, 1, 1), mode="replicate")
        squares = conv2d(grey, self.slopes).square()
        # Over evenly spread directions, the squares average half of the gradient's square.
        energy = 2 * squares.mean(dim=1, keepdim=True)
        alignment = (squares / (energy + 1e-4)).square().square().square()
        votes = alignment * (energy / (energy + _FAINT**2))
        return normalize((self.cells @ votes @ self.cells.T).flatten(1).sqrt(), eps=1e-4)
