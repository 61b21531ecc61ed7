"""Errors as status codes."""

import grpc

from lookalike import errors

_CODES: dict[type[errors.LookalikeError], grpc.StatusCode] = {
    errors.InvalidInputError: grpc.StatusCode.INVALID_ARGUMENT,
    errors.NotFoundError: grpc.StatusCode.NOT_FOUND,
    errors.IncompatibleError: grpc.StatusCode.FAILED_PRECONDITION,
    errors.DamagedError: grpc.StatusCode.DATA_LOSS,
    errors.UnavailableError: grpc.StatusCode.UNAVAILABLE,
    errors.OverloadedError: grpc.StatusCode.RESOURCE_EXHAUSTED,
    errors.DeadlineError: grpc.StatusCode.DEADLINE_EXCEEDED,
    errors.UnauthenticatedError: grpc.StatusCode.UNAUTHENTICATED,
    errors.ForbiddenError: grpc.StatusCode.PERMISSION_DENIED,
    errors.LookalikeError: grpc.StatusCode.INTERNAL,
}


def status_code(error: errors.LookalikeError) -> grpc.StatusCode:
    return next(code for kind, code in _CODES.items() if isinstance(error, kind))


def read_error(code: str, message: str) -> errors.LookalikeError:
    kinds = {code.name: kind for kind, code in _CODES.items()}
    return kinds[code](message) if code in kinds else errors.LookalikeError(f"{code}: {message}")
