"""Limiting every library of a benchmark, on both sides, to the instructions of a lesser CPU."""

import os
import subprocess
import sys

_AVX2 = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "OPENBLAS_CORETYPE": "Haswell",
}
LIMITS = {
    "avx2": _AVX2,
    "avx-vnni": _AVX2 | {"ONEDNN_MAX_CPU_ISA": "AVX2_VNNI", "MKL_ENABLE_INSTRUCTIONS": "AVX2_E1"},
}


def limit_to(name: str) -> None:
    """The libraries read their switches when they load, so this starts the program again."""
    if not LIMITS[name].items() <= os.environ.items():
        again = [sys.executable, *sys.orig_argv[1:]]
        sys.exit(subprocess.run(again, env=os.environ | LIMITS[name]).returncode)
