"""Bad input, with where it was found."""


class InputError(ValueError):
    """Bad frames, labels or parameters, or input past a limit.

    Attributes
    ----------
    set : int or None
        The set's place in the call, if one set of several is at fault.
    frame : int or None
        The frame's place in that set, if one frame is at fault.
    cause : str
        The message without those two.
    """

    def __init__(
        self,
        message: str,
        set: int | None = None,
        frame: int | None = None,
        cause: str | None = None,
    ) -> None:
        super().__init__(message)
        self.set, self.frame, self.cause = set, frame, message if cause is None else cause


def refusal(name: str, cause: str) -> InputError:
    """About the thing of that name, such as "set 2"."""
    return InputError(f"{name} {cause}", cause=cause)
