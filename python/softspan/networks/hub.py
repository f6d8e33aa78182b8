"""A model's files from the Hugging Face hub."""

from hashlib import sha256
from pathlib import Path

from huggingface_hub import (
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)

from softspan.networks.errors import NetworkUnavailable, one_line

WEIGHTS_SHA256 = {
    "facebook/dinov2-small": "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
}


def fetch(name: str) -> tuple[Path, Path]:
    """The paths of config.json and model.safetensors, in the hub client's own cache."""
    config = _file(name, "config.json", None)
    return config, _file(name, "model.safetensors", WEIGHTS_SHA256.get(name.lower()))


def _file(name: str, filename: str, digest: str | None) -> Path:
    try:
        kept = try_to_load_from_cache(name, filename)
        if isinstance(kept, str) and _matches(Path(kept), digest):
            return Path(kept)
        # A download retries an unreachable hub for minutes; this asks only once.
        get_hf_file_metadata(hf_hub_url(name, filename))
        path = Path(hf_hub_download(name, filename, force_download=isinstance(kept, str)))
    # The client lets through the errors of its HTTP library, which differs between its versions.
    except Exception as error:
        raise NetworkUnavailable(f"cannot fetch {filename} of {name}: {one_line(error)}") from error
    if not _matches(path, digest):
        raise NetworkUnavailable(f"{filename} of {name} does not have the known SHA-256, {digest}")
    return path


def _matches(path: Path, digest: str | None) -> bool:
    return digest is None or sha256(path.read_bytes()).hexdigest() == digest
