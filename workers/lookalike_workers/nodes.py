"""What the nodes of a Ray instance can compute on."""

import logging
from collections.abc import Iterable
from typing import Any, NamedTuple

import ray
from ray.exceptions import RayError

from lookalike import devices
from lookalike.errors import UnavailableError
from lookalike_workers.cluster import last_line

_log = logging.getLogger(__name__)
_NODE_ID = "ray.io/node-id"
# What each node that Ray counts a GPU on has answered.
_found: dict[str, devices.Device] = {}


class Gpus(NamedTuple):
    """Those that PyTorch can use. `selector` keeps a task off the nodes that have others."""

    usable: int = 0
    type: str = "cpu"
    selector: dict[str, str] | None = None


def cores_by_node() -> list[int]:
    if cores := [int(node["Resources"]["CPU"]) for node in _nodes_with("CPU")]:
        return cores
    raise UnavailableError(
        "The Ray cluster has no node with a core. Wait for its workers to start."
    )


def own_node() -> dict[str, Any]:
    """The options that keep a task on the driver's node, even if Ray counts no core there."""
    id = ray.get_runtime_context().get_node_id()
    has_cores = any(node["NodeID"] == id for node in _nodes_with("CPU"))
    return {"label_selector": {_NODE_ID: id}, "num_cpus": int(has_cores)}


def find_gpus() -> Gpus:
    """Each node is asked once. Those that fall back to their CPUs get one line together."""
    counted = {node["NodeID"]: int(node["Resources"]["GPU"]) for node in _nodes_with("GPU")}
    answers = _ask(counted.keys() - _found.keys())
    _found.update(answers)
    if failing := [device for device in answers.values() if not device.is_gpu]:
        nodes = sum(node["Alive"] for node in ray.nodes())
        where = "here" if nodes == 1 else f"on {len(failing)} of the {nodes} nodes"
        _log.warning(devices.fallback_notice(failing[0], where))
    usable = {id: count for id, count in counted.items() if _found[id].is_gpu}
    if not usable:
        return Gpus()
    others = ",".join(sorted(counted.keys() - usable.keys()))
    selector = {_NODE_ID: f"!in({others})"} if others else None
    return Gpus(sum(usable.values()), _found[min(usable)].type, selector)


def _nodes_with(resource: str) -> list[dict[str, Any]]:
    return [n for n in ray.nodes() if n["Alive"] and n["Resources"].get(resource, 0) >= 1]


@ray.remote(num_cpus=0, max_calls=1, max_retries=0)
def _find_device() -> devices.Device:
    """It waits for no resource, and its process ends, which frees the cards' memory."""
    return devices.find_device()


def _ask(ids: Iterable[str]) -> dict[str, devices.Device]:
    strategy = ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy
    asked = {
        id: _find_device.options(scheduling_strategy=strategy(id, soft=False)).remote()
        for id in ids
    }
    answers = {}
    for id, answer in asked.items():
        try:
            answers[id] = ray.get(answer)
        except RayError as error:  # A broken driver can crash the process.
            answers[id] = devices.Device(obstacle=last_line(error))
    return answers
