"""What several test files share."""

import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np

import softspan
from generated import make_sets

VARIANTS = {
    **{name: (kind, {}) for name, kind in softspan.METHODS.items()},
    "gcmsm-mono": (softspan.GCMSM, {"mono": True}),
    "gcmsm-rbf": (softspan.GCMSM, {"kernel": "rbf"}),
    "gmsm-poly": (softspan.GMSM, {"kernel": "poly"}),
    "osm-projector": (softspan.OSM, {"whitening": "projector"}),
    "gda-soft": (softspan.GDA, {"weighting": "eigenvalue"}),
    "pss-map": (softspan.PSS, {"rule": "map"}),
}
SCALE_FREE = ["msm", "gmsm", "cmsm", "gcmsm", "osm", "osm-projector", "dcc", "gda", "gda-soft"]


def make(name, **extra):
    kind, parameters = VARIANTS[name]
    return kind(**parameters, **extra)


def split_sets(classes=4, sets=3, frames=12, features=96, queries=2, **options):
    """Training sets, their labels, query sets and theirs."""
    data, labels = make_sets(classes, sets + queries, frames, features, **options)
    cut = classes * sets
    return data[:cut], labels[:cut], data[cut:], labels[cut:]


def assert_close(found, expected, tolerance=1e-4):
    """Equal to within a share of the largest value."""
    expected = np.asarray(expected)
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * np.abs(expected).max())


def run_python(source, **options):
    """Run a script that can import this file, and return what it printed."""
    here = Path(__file__).parent
    paths = [str(here), str(here.parent / "bench")]
    script = f"import sys; sys.path += {paths!r}\n{textwrap.dedent(source)}"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=120, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
