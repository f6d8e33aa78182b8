"""Running a network on ONNX Runtime, which is imported on first use."""

import os
from collections.abc import Callable, Sequence
from threading import Lock
from typing import Any

from softspan._sets import Array
from softspan._threads import thread_count
from softspan.networks.errors import one_line

Providers = Sequence[str | tuple[str, dict[str, Any]]] | str | None


class Session:
    """A network's first output for its only input."""

    def __init__(self, onnx: bytes, providers: Providers) -> None:
        self._onnx = onnx
        self._providers = [providers] if isinstance(providers, str) else list(providers or ())
        self._guard = Lock()
        self._opened: dict[int, Any] = {}  # by process, since its threads do not outlive a fork

    def __call__(self, pixels: Array) -> Any:
        session = self._session()
        try:
            feed = {session.get_inputs()[0].name: pixels}
            return session.run([session.get_outputs()[0].name], feed)[0]
        except Exception as error:  # its errors share no other base
            raise ValueError(f"the network cannot be run: {one_line(error)}") from error

    def input_shape(self) -> list[int | None]:
        """None for a free side."""
        inputs = self._session().get_inputs()
        if len(inputs) != 1:
            raise ValueError(f"the network has {len(inputs)} inputs, and must take only an image")
        return [side if isinstance(side, int) else None for side in inputs[0].shape]

    def _session(self) -> Any:
        with self._guard:
            if os.getpid() not in self._opened:
                self._opened[os.getpid()] = self._open()
            return self._opened[os.getpid()]

    def _open(self) -> Any:
        import onnxruntime

        available = onnxruntime.get_available_providers()
        for name in (one if isinstance(one, str) else one[0] for one in self._providers):
            if name not in available:
                raise ValueError(
                    f"ONNX Runtime has no provider {name}, only {', '.join(available)}"
                )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = thread_count(None)
        options.log_severity_level = 4
        options.add_session_config_entry("session.load_model_format", "ONNX")
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            providers = self._providers or ["CPUExecutionProvider"]
            return onnxruntime.InferenceSession(self._onnx, options, providers)
        except Exception as error:
            raise ValueError(f"the network cannot be opened: {one_line(error)}") from error


def runtime(providers: Providers) -> Callable[[bytes], Session]:
    return lambda onnx: Session(onnx, providers)
