"""The one evaluation function: exact ranks in the whole corpus, in bounded memory."""

from collections.abc import Callable

import numpy as np

from lookalike.evaluation.corpus import Corpus
from lookalike.evaluation.metrics import average_precision, normalised_average_rank, worst_ranks
from lookalike.evaluation.results import Evaluation, Protocol, QueryResult, QuerySet
from lookalike.evaluation.run import EvaluationRun


def evaluate(
    corpus: Corpus,
    query_set: QuerySet,
    protocol: Protocol = Protocol.DEFAULT,
    after_query: Callable[[], None] = lambda: None,
) -> Evaluation:
    """`after_query` may raise, to give up on a long evaluation."""
    run = EvaluationRun(corpus, query_set, protocol)
    cutoff = 99 if protocol is Protocol.METU else 100  # The METU script tests rank < k.
    results = []
    for query, relevant, scores, ranked in run.rankings():
        ranks = worst_ranks(scores, ranked, np.array([member.column for member in relevant]))
        results.append(
            QueryResult(
                id=query.id,
                group=query.group,
                ranks=tuple(ranks.tolist()),
                ap=average_precision(ranks),
                ap_at_100=average_precision(ranks, cutoff),
                nar=normalised_average_rank(ranks, run.ranked),
            )
        )
        after_query()
    return Evaluation.of(query_set.name, corpus.version, protocol, results, run.skipped)
