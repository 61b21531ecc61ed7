"""No container engine runs in the tests, so these check what can be checked without one."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import kubernetes_validate
import pytest
import typer
import yaml

from lookalike.settings import Settings
from lookalike_services.cli.main import app

ROOT = Path(__file__).parents[1]
DEPLOY = ROOT / "deploy"
MANIFESTS = [
    m for path in DEPLOY.glob("kubernetes/*") for m in yaml.safe_load_all(path.read_text())
]


@pytest.mark.parametrize(
    "manifest", MANIFESTS, ids=lambda m: f"{m['kind']}-{m['metadata']['name']}"
)
def test_a_manifest_fits_its_schema(manifest):
    parts = [manifest]
    if manifest["kind"] == "RayCluster":  # KubeRay's own schema is in no package: check its pods.
        groups = manifest["spec"]["headGroupSpec"], *manifest["spec"]["workerGroupSpecs"]
        parts = [{"apiVersion": "v1", "kind": "Pod", **group["template"]} for group in groups]
    for part in parts:
        assert kubernetes_validate.validate(part, "1.33", strict=True)


@pytest.mark.parametrize(
    ("schema", "path"),
    [("compose-spec", "deploy/compose.yaml"), ("github-workflows", ".github/workflows/ci.yml")],
)
def test_a_file_fits_its_schema(schema, path):
    command = [sys.executable, "-m", "check_jsonschema", "--builtin-schema", f"vendor.{schema}"]
    assert subprocess.run([*command, ROOT / path]).returncode == 0


def commands():
    for path in sorted(path for path in DEPLOY.rglob("*") if path.is_file()):
        text = path.read_text().replace("\\\n", "")
        for listed in re.findall(r'(?:command:|CMD) (\["?(?:lookalike|ray)\b.*\])', text):
            yield yaml.safe_load(listed)
        for line in re.findall(
            r"(?:^ +|RUN |exec ray )((?:lookalike|ray) \w.*)", text, re.MULTILINE
        ):
            yield shlex.split(line)


def test_every_command_parses():
    from ray.scripts.scripts import cli as ray

    programs, parsed = {"lookalike": typer.main.get_command(app), "ray": ray}, set()
    for program, name, *arguments in commands():
        programs[program].commands[name].make_context(name, arguments)
        parsed.add(name)
    assert parsed == {"fetch", "index", "retrain", "serve", "start"}


def test_every_variable_is_a_setting():
    text = "".join(path.read_text() for path in DEPLOY.rglob("*") if path.is_file())
    assert {name.lower() for name in re.findall(r"LOOKALIKE_(\w+)", text)} <= set(
        Settings.model_fields
    )


def test_kuberay_can_pass_the_token_to_its_init_container():
    """It copies the `env` of a worker's first container, and not its `envFrom`."""
    [cluster] = [each for each in MANIFESTS if each["kind"] == "RayCluster"]
    for group in cluster["spec"]["workerGroupSpecs"]:
        copied = {x["name"]: x for x in group["template"]["spec"]["containers"][0]["env"]}
        assert copied["RAY_AUTH_TOKEN"]["valueFrom"] == {
            "secretKeyRef": {"name": "lookalike", "key": "RAY_AUTH_TOKEN"}
        }
