"""Running a network in PyTorch: in half precision on a GPU, or as the reference on a CPU."""

import torch

from lookalike.arrays import Floats, Pixels
from lookalike.devices import Device
from lookalike.settings import Settings


class TorchRuntime:
    def __init__(self, network: torch.nn.Module, device: Device, settings: Settings) -> None:
        self._device = torch.device(device.type)
        self._half = device.is_gpu if settings.precision == "auto" else settings.precision == "half"
        self._network = network.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        if settings.cpus:
            torch.set_num_threads(settings.cpus)

    @torch.inference_mode()
    def __call__(self, canvases: Pixels) -> Floats:
        # Autocast keeps norms and sums in fp32, where fp16 would overflow.
        with torch.autocast(self._device.type, enabled=self._half):
            features: torch.Tensor = self._network(torch.tensor(canvases, device=self._device))
        return features.float().cpu().numpy()
