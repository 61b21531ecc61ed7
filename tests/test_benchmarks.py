import os
import subprocess
import sys

WITHOUT_RAY = """
import runpy, sys
sys.modules.update(dict.fromkeys(["ray", "openvino", "nncf", "grpc", "qdrant_client"]))
runpy.run_module("benchmarks.gpu", run_name="__main__")
"""


def test_the_gpu_benchmark_needs_neither_ray_nor_weights(pytestconfig, tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_RAY, "--cpu", "--random-weights"],
        cwd=pytestconfig.rootpath,
        env=os.environ | {"HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout.count("agrees")) == (0, 2), done.stdout + done.stderr
