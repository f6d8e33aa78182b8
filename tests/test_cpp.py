"""Python and C++ agree. SOFTSPAN_CPP lists the folders of the programs that .ci/cpp builds."""

import os
import subprocess
from pathlib import Path

import av
import numpy as np
import pytest

import softspan
from support import assert_close, make, split_sets


def programs(name):
    folders = filter(None, os.environ.get("SOFTSPAN_CPP", "").split(os.pathsep))
    found = [path for folder in folders for path in Path(folder).glob(name)]
    if "SOFTSPAN_CPP" not in os.environ:
        pytest.skip("SOFTSPAN_CPP is not set")
    assert found
    return found


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return done.stdout.split()


@pytest.mark.parametrize("features", [None, softspan.ImageFeatures("gradients", 16)])
def test_a_model_crosses_in_both_directions(name, features, tmp_path):
    sets = np.clip(split_sets(frames=8, features=420)[0] * 15 + 128, 0, 255).astype(np.uint8)
    images = sets.reshape(12, 8, 10, 14, 3)
    images.tofile(tmp_path / "frames")
    model = make(name, features=features).fit(images, [f"é{i % 4}" for i in range(12)])
    model.save(tmp_path / "model")
    for consumer in programs("consumer"):
        printed = run(consumer, tmp_path / "model", tmp_path / "frames", tmp_path / "retrained")
        assert_close(np.array(printed, float).reshape(12, 12), model.similarity(images))
        retrained = softspan.load(tmp_path / "retrained")
        assert_close(retrained.similarity(images), model.similarity(images))
        np.testing.assert_array_equal(retrained.labels_, model.labels_)


def test_the_minimal_example():
    assert run(*programs("softspan_minimal"))[0] == "rising"


def test_the_video_example_tells_red_from_blue(tmp_path):
    scenes = np.zeros((2, 25, 48, 64, 3), np.uint8)
    for frame in range(25):
        scenes[0, frame, 10:30, frame : frame + 20, 0] = 200
        scenes[1, frame, 10:30, frame : frame + 20, 2] = 200
    softspan.GCMSM(features=softspan.ImageFeatures("gradients")).fit(scenes, ["red", "blue"]).save(
        tmp_path / "model"
    )
    with av.open(tmp_path / "video.avi", "w") as file:
        stream = file.add_stream("ffv1", 25, width=64, height=48, pix_fmt="bgr0")
        for image in np.concatenate(scenes):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        file.mux(stream.encode())
    changes = run(*programs("softspan_video"), tmp_path / "model", tmp_path / "video.avi")
    assert (changes[:2], changes[-1]) == (["0", "red"], "blue")
    assert 25 <= int(changes[-2]) < 40
