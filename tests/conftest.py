import os
import signal
from pathlib import Path

import pytest

from softspan import _network
from support import VARIANTS, make, split_sets

# A shell starts background jobs with Ctrl-C ignored, and some tests rely on it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def no_open_networks():
    """The networks that a process has opened would hide another test's mock hub."""
    _network._opened.cache_clear()


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public data sets, which is no part of the repository."""
    if not os.environ.get("SOFTSPAN_DATA"):
        pytest.skip("SOFTSPAN_DATA is not set")
    return Path(os.environ["SOFTSPAN_DATA"])


@pytest.fixture(scope="session")
def problem():
    return split_sets()


@pytest.fixture(params=VARIANTS)
def name(request):
    """Every classifier, and each variant that takes other code."""
    return request.param


@pytest.fixture
def fitted(name, problem):
    return make(name).fit(*problem[:2])
