"""A real Ray cluster on loopback."""

import os
import secrets
from contextlib import contextmanager

from ray.cluster_utils import Cluster

from lookalike_workers.cluster import without_usage_process

NODE = {"num_cpus": 1, "object_store_memory": 2**28}


@contextmanager
def ray_cluster(monkeypatch):
    """It has only its head. A node inherits the environment in which it is added."""
    monkeypatch.setenv("RAY_AUTH_TOKEN", os.environ.get("RAY_AUTH_TOKEN", secrets.token_hex()))
    quick_to_notice = {"health_check_period_ms": 500, "health_check_initial_delay_ms": 0}
    head = NODE | {"num_gpus": 0, "include_dashboard": False, "_system_config": quick_to_notice}
    with without_usage_process():
        nodes = Cluster(initialize_head=True, head_node_args=head, shutdown_at_exit=False)
    try:
        yield nodes
    finally:
        nodes.shutdown()
