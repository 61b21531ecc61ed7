"""Searching by words for the subjects of `motifs`, beside plain SigLIP's own text search.

It ranks all of Brandmarks. Run `benchmarks.search` first, which encodes that with the peer.
"""

import csv
from pathlib import Path
from statistics import mode

import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import SiglipTextModel

from benchmarks.common import PEER_VECTORS, brandmarks, indexed_brandmarks, query_sets, report
from lookalike import open_collection
from lookalike.encoders.catalogue import SIGLIP
from lookalike.encoders.hub import fetch, fetch_tokenizer
from lookalike.encoders.networks.siglip import load_quietly
from lookalike.evaluation.metrics import average_precision, worst_ranks
from lookalike.index.gallery import Gallery
from lookalike.search.scoring import score
from lookalike.search.words import WORDS_SCORING, embed_words

PHRASINGS = "{}", "a {}", "an icon of a {}", "a logo with a {}", "This is a photo of {}."


@torch.inference_mode()
def peer_texts(texts: list[str]) -> np.ndarray:
    tokenizer = Tokenizer.from_file(str(fetch_tokenizer(SIGLIP)))
    tokenizer.enable_padding(pad_id=1, length=64)
    tokens = torch.tensor([tokenizer.encode(text).ids for text in texts])
    tower = load_quietly(SiglipTextModel, fetch(SIGLIP))
    return tower(tokens).pooler_output.numpy()


def subjects(ids: list[str]) -> dict[str, list[int]]:
    """Each motif's images, under the name that most of their authors gave them."""
    with (Path(__file__).parent / "brandmarks/dev.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    groups = {}
    for label in query_sets()[1].labels:
        groups.setdefault(label.group, []).append(ids.index(label.id))

    def name(group: str) -> str:
        return mode(row["icon"].partition(":")[2] for row in rows if row["group"] == group)

    return {name(group).replace("-", " "): images for group, images in groups.items()}


def mean_ap(scores: np.ndarray, relevant: dict[str, list[int]]) -> float:
    pairs = zip(scores, relevant.values(), strict=True)
    ranks = (worst_ranks(row, np.ones(len(row), int), np.array(own)) for row, own in pairs)
    return float(np.mean(list(map(average_precision, ranks))))


def main() -> None:
    folder, rows = brandmarks() / "images", []
    ids = [file.relative_to(folder).as_posix() for file in sorted(folder.rglob("*.jpg"))]
    theirs, relevant = np.load(PEER_VECTORS), subjects(ids)
    with open_collection(home=indexed_brandmarks("marks")) as searcher:
        snapshot = searcher.snapshot()
        images = [snapshot.locate(id)[1][0] for id in ids]
        for phrasing in PHRASINGS:
            texts = list(map(phrasing.format, relevant))
            asked = Gallery.of([embed_words(text, snapshot) for text in texts])
            ours = score(asked, [None] * len(asked), snapshot.gallery, WORDS_SCORING)
            scores = ours[:, images], peer_texts(texts) @ theirs.T
            rows.append((phrasing.format("anchor"), *(mean_ap(each, relevant) for each in scores)))
    report(
        (f"mAP of {len(relevant)} subjects in {len(ids):,} images", "Lookalike", "SigLIP"), *rows
    )


if __name__ == "__main__":
    main()
