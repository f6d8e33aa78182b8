"""The one error for a network that cannot be had."""


class NetworkUnavailable(OSError):
    """A hub model could not be fetched, or its weights are not the known ones."""


def one_line(error: BaseException) -> str:
    """Another library's message, which may run to paragraphs, cut to its first line."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
