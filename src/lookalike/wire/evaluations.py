"""Query sets and their figures."""

from lookalike.evaluation.results import Evaluation, Label, Protocol, QueryResult, QuerySet, Split
from lookalike.v1 import lookalike_pb2 as pb
from lookalike.wire.convert import copy, member

_PROTOCOLS = tuple(Protocol)
_SPLITS = (None, *Split)


def write_protocol(protocol: Protocol) -> pb.Protocol.ValueType:
    return pb.Protocol.ValueType(_PROTOCOLS.index(protocol))


def read_protocol(number: int) -> Protocol:
    return member(_PROTOCOLS, number, "protocol")


def write_query_set(query_set: QuerySet) -> pb.QuerySet:
    labels = [copy(x, pb.Label, split=_SPLITS.index(x.split)) for x in query_set.labels]
    return copy(query_set, pb.QuerySet, labels=labels)


def read_query_set(message: pb.QuerySet) -> QuerySet:
    labels = (copy(x, Label, split=member(_SPLITS, x.split, "split")) for x in message.labels)
    return copy(message, QuerySet, labels=tuple(labels))


def write_evaluation(evaluation: Evaluation) -> pb.Evaluation:
    per_query = [copy(query, pb.QueryResult) for query in evaluation.per_query]
    protocol = write_protocol(evaluation.protocol)
    return copy(evaluation, pb.Evaluation, protocol=protocol, per_query=per_query)


def read_evaluation(message: pb.Evaluation) -> Evaluation:
    per_query = tuple(copy(q, QueryResult) for q in message.per_query)
    return copy(message, Evaluation, protocol=read_protocol(message.protocol), per_query=per_query)
