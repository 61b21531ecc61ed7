"""The failures that a user can mend. Each message gives the value, the rule and the next step."""


class LookalikeError(Exception):
    """The base of every error that is shown as a sentence, without a traceback."""


class InvalidInputError(LookalikeError, ValueError):
    """An argument, setting or file breaks a rule."""


class UnreadableImageError(InvalidInputError):
    """A file is no image that can be searched."""


class UnknownFieldError(InvalidInputError):
    """A filter names a field that a collection does not have."""


class NotFoundError(LookalikeError):
    """A collection, item or path does not exist."""


class IncompatibleError(LookalikeError):
    """A vector or stored file comes from another encoder, projection or release."""


class DamagedError(LookalikeError):
    """A stored file cannot be read back."""


class UnavailableError(LookalikeError):
    """Something outside the process, such as a port, a server or the model hub, is out of reach."""


class DivergedError(LookalikeError):
    """Training met a loss that is not finite."""


class OverloadedError(LookalikeError):
    """The server's queue is full. Try again later."""


class DeadlineError(LookalikeError):
    """A call's time ran out."""


class ForbiddenError(LookalikeError):
    """The caller's token, or the server, does not allow a call."""


class UnauthenticatedError(LookalikeError):
    """A call lacks a valid access token."""
