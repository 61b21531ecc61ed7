"""Convolutions as matrix products, where that trains faster on a CPU.

On small images most of a ResNet works on maps of one to four cells, for which the CPU's convolution
kernels reach a fraction of the speed of a product. The weights and the results stay the same.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, pad


class _Pointwise(nn.Conv2d):
    def forward(self, input: Tensor) -> Tensor:
        cells = input.permute(0, 2, 3, 1)[:, :: self.stride[0], :: self.stride[1]]
        return linear(cells, self.weight.flatten(1), self.bias).permute(0, 3, 1, 2)


class _ThreeByThree(nn.Conv2d):
    def forward(self, input: Tensor) -> Tensor:
        count, _, side, width = input.shape
        if not side == width <= 2:
            return super().forward(input)
        # Every output cell sees the whole map, through the taps that do not fall on padding.
        kernel, cells = self.weight.permute(0, 2, 3, 1), range(0, side, self.stride[0])
        taps = [kernel[:, 1 - y : 1 - y + side, 1 - x : 1 - x + side] for y in cells for x in cells]
        output = linear(input.permute(0, 2, 3, 1).flatten(1), torch.cat(taps).flatten(1))
        return output.view(count, len(cells), len(cells), -1).permute(0, 3, 1, 2)


class _AlongChannels(nn.Conv1d):
    """ECA's convolution, which has a single channel."""

    def forward(self, input: Tensor) -> Tensor:
        length, reach = input.shape[2], self.kernel_size[0] // 2
        padded, taps = pad(input.float(), (reach, reach)), self.weight.flatten()
        shifted = [tap * padded[..., start : start + length] for start, tap in enumerate(taps)]
        total: Tensor = sum(shifted[1:], shifted[0])
        return total.to(input.dtype)


def use_matrix_products(network: nn.Module) -> None:
    for layer in network.modules():
        if type(layer) not in (nn.Conv1d, nn.Conv2d):
            continue
        match layer:
            case nn.Conv2d(kernel_size=(1, 1), padding=(0, 0), groups=1):
                layer.__class__ = _Pointwise
            case nn.Conv2d(
                kernel_size=(3, 3), padding=(1, 1), dilation=(1, 1), groups=1, bias=None
            ):
                layer.__class__ = _ThreeByThree
            case nn.Conv1d(in_channels=1, out_channels=1, stride=(1,), bias=None):
                layer.__class__ = _AlongChannels
