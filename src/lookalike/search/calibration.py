"""What a direct score means: how many unrelated images in 10,000 score as high against the query.

Scores have another scale for each encoder, collection and query. So each query is also scored
against a fair sample of the collection, nearly all of which is unrelated to it. The very best of
those scores may be true matches, and are too few to count by. An exponential tail replaces them.
"""

from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Floats
from lookalike.index.gallery import Gallery
from lookalike.search.scoring import direct_scores

LEAST_SAMPLE = 20
PER = 10_000
# The tail starts at the best hundredth of the sample, or after this many possible true matches.
_TRUE_MATCHES = 8
# A tail that decays by more than this many interquartile ranges is a family of true matches.
_SLOWEST = 1.5
# The tail of names is fitted on so many ranks. The deeper ones serve the hits of a long list.
_MOST_RANKS, _DEEPER_RANKS = 256, (4096, 2048, 1024, 512)
# Many names tie, so their tail is kept within the decays that real registers have.
_NAME_DECAYS = 0.04, 0.1
_UNRELATED_NAME = 0.1


@dataclass(frozen=True, eq=False)
class Background:
    """One query's direct scores against the sample.

    Attributes:
        scores: ascending, up to the start of the tail.
        counts: how many in 10,000 reach each of those.
        decay: the step in score by which the tail falls by a factor of e.
    """

    scores: Floats
    counts: Floats
    decay: float

    @classmethod
    def of(cls, sample: Floats) -> Background | None:
        """None if the sample is too small to tell."""
        size = len(sample)
        if size < LEAST_SAMPLE:
            return None
        tail = min(max(0.01, _TRUE_MATCHES / size), 1 / 6)
        shoulder = min(10 * tail, 0.5)
        shares = np.array([1, *np.geomspace(0.9, shoulder, 6), (shoulder * tail) ** 0.5, tail])
        scores, (low, high) = np.quantile(sample, 1 - shares), np.quantile(sample, [0.25, 0.75])
        widest = _SLOWEST * (high - low) * np.log(shares[-2] / tail)
        scores[-2:] = scores[-3] + np.minimum(np.diff(scores[-3:]), widest).cumsum()
        decay = float(scores[-1] - scores[-3]) / np.log(shoulder / tail)
        return cls(scores, PER * shares, max(decay, 1e-3))

    @classmethod
    def of_best(cls, best: Floats, among: int) -> Background | None:
        """From the highest scores among so many, which names give exactly."""
        if among < LEAST_SAMPLE:
            return None
        # A rare name shares letters with only a few others, and the rest were never scored.
        unscored = max(0, min(among, 6 * _TRUE_MATCHES) - len(best))
        best = np.pad(best, (0, unscored), constant_values=_UNRELATED_NAME)
        ranks = np.geomspace(min(len(best), _MOST_RANKS), min(_TRUE_MATCHES, len(best) / 6), 6)
        fall = np.log(ranks[0] / ranks[-1])
        ranks = np.append([rank for rank in _DEEPER_RANKS if rank <= len(best)], ranks)
        scores = np.interp(ranks, np.arange(1, len(best) + 1), np.sort(best)[::-1])
        decay = np.clip((scores[-1] - scores[-6]) / fall, *_NAME_DECAYS)
        return cls(np.append(0, scores), PER * np.append(1, ranks / among), float(decay))

    @property
    def median(self) -> float:
        return self.least_score(PER / 2)

    def false_matches(self, score: float) -> float:
        beyond = max(0, score - float(self.scores[-1]))
        count = np.interp(score, self.scores, self.counts) * np.exp(-beyond / self.decay)
        return float(f"{count:.3g}")

    def least_score(self, false_matches: float) -> float:
        """The inverse of `false_matches`."""
        within = np.interp(false_matches, self.counts[::-1], self.scores[::-1])
        return float(within + self.decay * max(0, np.log(self.counts[-1] / false_matches)))


def backgrounds(queries: Gallery, sample: Gallery) -> list[Background | None]:
    return [Background.of(scores) for scores in direct_scores(queries, sample)]
