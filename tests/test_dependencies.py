import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]


def imported(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


def test_every_import_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = {canonicalize_name(Requirement(each).name) for each in project["dependencies"]}
    paths = [p for top in ("src", "workers", "services") for p in (ROOT / top).rglob("*.py")]
    paths += [ROOT / "benchmarks/plain.py"]  # Users run the benchmark of GPUs.
    modules = {name for path in paths for name in imported(path)} - sys.stdlib_module_names
    providers = packages_distributions()
    assert not [
        name
        for name in modules
        if not name.startswith(("lookalike", "benchmarks"))
        and not declared & set(map(canonicalize_name, providers[name]))
    ]
