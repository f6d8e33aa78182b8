"""The reproduction's protocols, on the sample of the RGB-D Object Dataset and on made-up scores."""

import json
import tarfile

import numpy as np
import pytest

import reproduce
from softspan import datasets


@pytest.fixture(scope="module")
def sample(data_dir, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rgbd")
    with tarfile.open(data_dir / "rgbd-sample.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def test_a_trial_tests_on_its_own_objects_and_trains_on_the_rest(sample):
    objects = {path.name: path.parent.name for path in sample.glob("rgbd-dataset/*/*")}
    trials = datasets.rgbd_trials(sample / "testinstance_ids.txt")
    expected = [sorted(objects[name] for name in trial if name in objects) for trial in trials]
    folds = reproduce.rgbd_folds(sample)
    assert [sorted(grey.test_labels) for grey, _ in folds] == list(filter(None, expected))
    for grey, depth in folds:
        assert len(grey.train) + len(grey.test) == len(objects)
        assert list(grey.train_labels) == list(depth.train_labels)
        assert grey.test[0].shape == depth.test[0].shape == (1, 1024)
        assert not np.allclose(grey.test[0], depth.test[0])
        assert not any(np.array_equal(a, b) for a in grey.train for b in grey.test)


def test_the_command_gives_table_2(sample, tmp_path, monkeypatch, capsys):
    monkeypatch.delenv("SOFTSPAN_DATA")
    reproduce.main(["--rgbd", str(sample), "--m", "1", "2", "--jobs=1", f"--output={tmp_path}"])
    assert "on 10 of 300 objects" in capsys.readouterr().out
    results = json.loads((tmp_path / "table2.json").read_text())
    assert list(results) == list(reproduce.TABLE_2)
    assert np.shape(results["gCMSM"]["outer"])[1:] == (2, 2)
    assert np.mean(results["MSM"]["outer"]) > 40  # chance is 20
    assert (tmp_path / "figure7.png").stat().st_size > 0


def test_the_nested_figure_never_looks_at_the_test_sets():
    outer = np.array([[90, 70, 60], [80, 100, 50]], float)[..., None]
    inner = np.array([[1, 1, 2], [3, 3, 1]], float)
    result = reproduce.Result([2, 3, 4], outer, inner)
    assert result.nested(0) == (60 + (80 + 100) / 2) / 2
    assert result.best(0) == "85.00 (2)"
