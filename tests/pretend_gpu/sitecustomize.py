"""On PYTHONPATH, this makes the CPU pass for a GPU in every process of a node with PRETEND_GPU=1.

Nothing else is swapped. Each batch that a network takes in PyTorch adds a line to PRETEND_LOG.
"""

import json
import os
import sys

from lookalike import devices


def log_batch(module, inputs):
    if type(module).__name__ == "Rescale":
        line = {
            "pretending": os.environ.get("PRETEND_GPU") == "1",
            "gpus": sys.modules["ray"].get_gpu_ids(),
            "training": module.training,
            "batch": len(inputs[0]),
        }
        with open(os.environ["PRETEND_LOG"], "a") as log:
            print(json.dumps(line), file=log)


class BeforeAnyNetwork:
    @staticmethod
    def find_spec(name, *_):
        if name == "lookalike.encoders.networks.rescale":
            import torch

            torch.nn.modules.module.register_module_forward_pre_hook(log_batch)


sys.meta_path.insert(0, BeforeAnyNetwork)
devices.find_device = lambda: devices.Device(is_gpu=os.environ.get("PRETEND_GPU") == "1")
