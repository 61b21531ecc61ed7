"""The half-precision type that a device computes faster in."""

import torch


def half_precision(device: torch.device) -> torch.dtype | None:
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    allowed = torch.backends.cpu.get_cpu_capability() == "AVX512"  # See ATEN_CPU_CAPABILITY.
    return torch.bfloat16 if allowed and torch.cpu.get_capabilities().get("avx512_bf16") else None
