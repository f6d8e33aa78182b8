"""Accuracy with default parameters on real data, in per cent."""

import os
from functools import cache, partial

import numpy as np
import pytest

import following
import public_data
import rejection
import softspan
import tasks
import whole_frames

DEFAULTS = {
    **softspan.METHODS,
    "osm-projector": partial(softspan.OSM, whitening="projector"),
    "gda-soft": partial(softspan.GDA, weighting="eigenvalue"),
    "pss-map": partial(softspan.PSS, rule="map"),
    **{
        f"{name}-{kernel}": partial(softspan.METHODS[name], kernel=kernel)
        for name in ("msm", "gmsm", "cmsm", "gcmsm")
        for kernel in ("rbf", "poly")
    },
}
eth80, vowels, orl, digit_sets = map(
    cache, (public_data.eth80, public_data.vowels, public_data.orl, public_data.digit_sets)
)


def accuracy(make, *splits):
    scores = [make().fit(s.train, s.train_labels).score(s.test, s.test_labels) for s in splits]
    return round(100 * np.mean(scores), 6)


@pytest.mark.parametrize(
    ("method", "floor"),
    [("gcmsm", 93), ("cmsm", 88.5), ("gmsm", 88.5), ("msm", 87), ("dcc", 87.75), ("osm", 72.63)],
)
def test_eth80(data_dir, method, floor):
    assert accuracy(DEFAULTS[method], *eth80(data_dir)) >= floor


@pytest.mark.parametrize("method", DEFAULTS)
def test_japanese_vowels(data_dir, method):
    floor = {"pss": 95, "gcmsm": 92.5}.get(method, 80)
    split = vowels(data_dir)
    if method == "pkss":  # whose time grows with the pairs of frames
        split = split._replace(test=split.test[::4], test_labels=split.test_labels[::4])
    assert accuracy(DEFAULTS[method], split) > floor


@pytest.mark.parametrize("method", DEFAULTS)
def test_digits(method):
    assert accuracy(DEFAULTS[method], digit_sets(10)) > 80


@pytest.mark.parametrize("frames", [1, 3, 6, 30])
@pytest.mark.parametrize("method", ["msm", "gmsm", "cmsm", "gcmsm", "osm", "dcc", "gda", "pss"])
def test_digit_sets_of_any_length(method, frames):
    """With up to six frames a set, the paper's cut leaves next to no direction."""
    assert accuracy(DEFAULTS[method], digit_sets(frames)) > 80


@pytest.mark.parametrize("method", DEFAULTS)
def test_faces(data_dir, method):
    assert accuracy(DEFAULTS[method], orl(data_dir)) > 80


@pytest.mark.parametrize("way", rejection.WAYS[:2])
@pytest.mark.parametrize("load", [rejection.coil20, rejection.orl])
def test_strangers_that_calibration_never_saw(data_dir, load, way):
    """At 5% asked for, for still objects and queries of every length."""
    accepted, named = rejection.measure(load(data_dir), softspan.GCMSM, 0.05, way, 40).mean(0)
    assert accepted.max() <= 6
    assert named[-1] >= 95


@pytest.mark.parametrize("name", ["msm", "gda", "dcc", "pss"])
def test_other_methods_name_as_many_through_a_verifier(data_dir, name):
    protocol, make = rejection.orl(data_dir), softspan.METHODS[name]
    accepted, named = rejection.measure(protocol, make, 0.05, "with strangers", 12).mean(0)
    assert accepted.max() <= 6
    assert named[-1] >= 95


@pytest.mark.parametrize("task", ["speakers", "signs", "grocery"])
def test_auto_names_more_than_a_threshold_on_the_class_mean(data_dir, task):
    protocol = rejection.PROTOCOLS[task](data_dir)
    ours, rival = (
        rejection.measure(protocol, make, 0.05, "with strangers", 6).mean(0)[:, 0]
        for make in (softspan.Auto, rejection.ClassMean)
    )
    assert ours[0] < 10
    assert ours[1] > rival[1]


@pytest.mark.parametrize("method", softspan.METHODS)
@pytest.mark.parametrize(
    ("trained", "asked"), [([3, 2], 5), ([2, 2, 2], 4), ([4, 4], 2), ([1] * 5, 5)]
)
def test_faces_in_queries_of_another_length(data_dir, method, trained, asked):
    faces = public_data.orl_images(data_dir)
    sets = [s for face in faces for s in np.split(face, np.cumsum(trained))[:-1]]
    model = softspan.METHODS[method]().fit(sets, np.repeat(range(40), len(trained)))
    assert model.score(faces[:, -asked:], range(40)) > 0.8


# The better of the best rival and the paper's gCMSM, on each of the tasks in their order.
TO_MATCH = [91.7, 58.0, 98.4, 100, 96.4, 96.9, 91.3, 82.5, 93.5, 45.1, 77.5, 47.7]


def test_auto_on_the_twelve_tasks(data_dir):
    found = [tasks.accuracy(softspan.Auto, task) for task in tasks.tasks(data_dir).values()]
    assert np.mean(found) >= 82
    assert min(np.subtract(found, TO_MATCH)) >= -4


def test_auto_with_lags_on_spoken_digits(data_dir):
    task = tasks.tasks(data_dir)["spoken digits"]
    assert tasks.accuracy(partial(softspan.Auto, lags=2), task) >= 70


@pytest.mark.parametrize("method", ["auto", "gcmsm"])
def test_a_following_stream_on_coil20(data_dir, method):
    steady, delays = following.measure(public_data.coil20_images(data_dir), method, True)
    assert steady >= 99.5
    assert np.mean(np.less_equal(delays, 5)) >= 0.95


@pytest.mark.skipif(os.environ.get("SOFTSPAN_NETWORK") != "1", reason="SOFTSPAN_NETWORK is not 1")
def test_personal_objects_in_changing_scenes(data_dir):
    model = softspan.Auto(features=softspan.Network())
    assert whole_frames.TASKS["dreambooth"](model)[0] >= 98
