"""The manual's Python samples and the examples run."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
SAMPLE = re.compile(r"(?<!<!-- not run -->\n)^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if SAMPLE.search(page.read_text())], ids=lambda page: page.name
)
def test_a_pages_samples_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(SAMPLE.findall(page.read_text())), page.name, "exec"), {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#\s]+\.\w+)", page.read_text()):
        assert (page.parent / target).exists(), target


def test_dask_gives_the_same_results_with_one_thread_a_worker():
    printed = subprocess.check_output(
        [sys.executable, ROOT / "examples/dask_cluster.py"], text=True, timeout=200
    )
    assert printed.splitlines() == [
        "same features: True",
        "same search scores: True",
        "same predictions: True",
        "threads a worker: {1}",
    ]
