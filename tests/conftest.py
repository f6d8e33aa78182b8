import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public data sets, which is no part of the repository."""
    if not os.environ.get("SOFTSPAN_DATA"):
        pytest.skip("SOFTSPAN_DATA is not set")
    return Path(os.environ["SOFTSPAN_DATA"])
