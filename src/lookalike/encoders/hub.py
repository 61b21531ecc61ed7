"""Fetching pretrained weights from the Hugging Face Hub, once."""

import contextlib
from pathlib import Path

from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

from lookalike.encoders.encoder import WEIGHTS_FILE
from lookalike.encoders.record import HubWeights
from lookalike.errors import UnavailableError


def fetch(weights: HubWeights) -> Path:
    """Return the folder that holds the weights and their config. If cached, nothing connects."""
    _download(weights.repo, weights.revision, "config.json")
    return _download(weights.repo, weights.revision, WEIGHTS_FILE).parent


def fetch_tokenizer(weights: HubWeights) -> Path:
    return _download(weights.repo, weights.revision, "tokenizer.json")


def pin(repo: str) -> HubWeights:
    """Name the cached revision of a repository, or else its newest."""
    return HubWeights(repo=repo, revision=_download(repo, "main", WEIGHTS_FILE).parent.name)


def _download(repo: str, revision: str, name: str) -> Path:
    with contextlib.suppress(FileNotFoundError):
        return Path(hf_hub_download(repo, name, revision=revision, local_files_only=True))
    try:
        # The download alone would keep trying a hub that is out of reach, with a line each time.
        get_hf_file_metadata(hf_hub_url(repo, name, revision=revision))
        return Path(hf_hub_download(repo, name, revision=revision))
    except Exception as error:  # The hub client passes on the errors of its HTTP library.
        cause = str(error).strip().partition("\n")[0]
        raise UnavailableError(
            f"The model {repo} is not cached and cannot be downloaded from huggingface.co "
            f"({cause}). Connect once, or copy a filled cache to HF_HOME."
        ) from error
