"""Encoding words. The text tower always runs on the CPU, where one query is quick enough."""

import functools
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from lookalike.arrays import Floats, unit
from lookalike.encoders.hub import fetch_tokenizer
from lookalike.encoders.record import HubWeights, fingerprint
from lookalike.encoders.runtimes.openvino import cached_model, compile_model
from lookalike.errors import InvalidInputError
from lookalike.settings import Settings

# The tower was trained on this many tokens, padded with the end token, and reads the last.
TOKENS = 64
_END = "</s>"
# Bare words lead to photographs, and marks are drawings.
_PHRASINGS = "{}", "{} icon", "{} emoji"
_EMPTY_PHRASES = "", "a logo", "an icon", "a picture", "a thing"


class TextEncoder:
    def __init__(self, weights: HubWeights, settings: Settings) -> None:
        self._tokenizer = Tokenizer.from_file(str(fetch_tokenizer(weights)))
        self._tokenizer.enable_padding(pad_id=self._tokenizer.token_to_id(_END), length=TOKENS)
        self._request = compile_model(converted_text(weights, settings), settings)
        self._turn = threading.Lock()
        self._common = self._mean(_EMPTY_PHRASES)

    def __call__(self, words: str) -> Floats:
        """One row: what sets these words apart from those that describe nothing."""
        return self._mean([phrasing.format(words) for phrasing in _PHRASINGS]) - self._common

    def _mean(self, texts: Sequence[str]) -> Floats:
        tokens = [self._tokenizer.encode(text).ids for text in texts]
        if any(len(each) > TOKENS for each in tokens):
            raise InvalidInputError("The text is too long. Describe the mark in a dozen words.")
        with self._turn:
            features = self._request.infer(np.array(tokens))[0]
        return np.asarray(unit(features).mean(axis=0, keepdims=True))


@functools.lru_cache(maxsize=2)
def text_encoder(weights: HubWeights, settings: Settings) -> TextEncoder:
    return TextEncoder(weights, settings)


def converted_text(weights: HubWeights, settings: Settings) -> Path:
    def make(path: Path) -> None:
        from lookalike.encoders.runtimes.convert import convert_text

        convert_text(weights, TOKENS, path)

    return cached_model(f"{fingerprint(weights)}-text", settings, make)
