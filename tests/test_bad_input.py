"""Bad input names its cause and changes nothing."""

import sys

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

import softspan
from support import make, run_python, split_sets


def with_value(frames, value):
    frames = frames.astype(type(value))
    frames[5, 7] = value
    return frames


BAD_SETS = {
    "set 2, frame 5: contains NaN": lambda s: with_value(s, np.float32("nan")),
    "set 2, frame 5: contains infinity": lambda s: with_value(s, -np.inf),
    "set 2 is empty": lambda s: s[:0],
    "set 2 is all zeros": lambda s: 0 * s,
    "set 2 has frames of shape 95 ": lambda s: s[:, 1:],
    "set 2 is complex": lambda s: s + 0j,
    "set 2 has masked values": lambda s: np.ma.masked_greater(s, 1),
    "set 2 holds <U": lambda s: s.astype(str),
    "set 2 is not frames of numbers, all of one shape": lambda s: [s[0], s[1, 1:]],
    "set 2 is a single number": lambda s: 3.0,
}


def test_a_bad_set_is_named_by_every_call(fitted, problem):
    sets, labels, queries, _ = problem
    before = fitted.similarity(queries)
    for message, spoil in BAD_SETS.items():
        if "zeros" in message and fitted.method == "auto":  # test_auto.py has its rule for zeros
            continue
        bad = [*sets[:2], spoil(sets[2]), *sets[3:]]
        for call in (fitted.fit, fitted.partial_fit, fitted.calibrate):
            with pytest.raises(ValueError, match=message):
                call(bad, labels)
        for call in (
            fitted.predict,
            fitted.similarity,
            fitted.kneighbors,
            fitted.decision_function,
        ):
            with pytest.raises(ValueError, match=message):
                call(bad)
        with pytest.raises(ValueError, match=message.removeprefix("set 2").lstrip(", ")):
            fitted.classify(bad[2])
    np.testing.assert_array_equal(fitted.similarity(queries), before)


def test_a_frame_of_another_shape_is_refused(name):
    sets, labels, queries, _ = split_sets(features=1024)
    model = make(name).fit(sets.reshape(12, 12, 32, 32), labels)
    with pytest.raises(ValueError, match=r"shape 64x16 .* expecting 32x32"):
        model.predict(queries.reshape(8, 12, 64, 16))
    with pytest.raises(ValueError, match=r"shape 64x16 .* expecting 32x32"):
        model.stream().push(queries[0, 0].reshape(64, 16))


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([0, 1, 2], "4 sets but 3 labels"),
        ([0, 1, "a", 1], "label of set 2 is text"),
        ([0, 1, 0.5, 1], "0.5 is continuous"),
        ([0, 1, None, 1], "None"),
        ([0, 1, 2**63, 1], "64-bit"),
        (["a", "b", "\udc80", "a"], "not valid Unicode"),
        (np.zeros((4, 2)), "1d array"),
    ],
)
def test_bad_labels(labels, message, problem):
    with pytest.raises(ValueError, match=message):
        softspan.GCMSM().fit(problem[0][:4], labels)


@pytest.mark.parametrize(
    ("name", "parameter", "values"),
    [
        ("gcmsm", "m", [0, -1, 2.5, "five", 2**40, True]),
        ("gcmsm", "epsilon", [-0.1, 1, float("nan"), None]),
        ("gcmsm", "tau", [0, float("inf"), "high"]),
        ("gcmsm", "weighting", ["soft", 1]),
        ("gcmsm", "n_neighbors", [0, 13]),
        ("gcmsm", "mono", ["yes"]),
        ("gcmsm", "class_vectors", [-1, 0.5]),
        ("gcmsm", "kernel", ["sigmoid"]),
        ("gcmsm", "features", ["pixels"]),
        ("gcmsm", "n_jobs", [0, 1.5]),
        ("gcmsm-rbf", "gamma", [0, -1]),
        ("gmsm-poly", "degree", [0, 17]),
        ("gmsm-poly", "n_landmarks", [0]),
        ("osm", "whitening", ["zca"]),
        ("dcc", "regularization", [-1]),
        ("dcc", "n_iterations", [-1]),
        ("pss", "n_components", [0]),
        ("pss", "rule", ["bayes"]),
        ("pkss", "max_pairs", [0]),
        ("pkss", "random_state", [-1]),
    ],
)
def test_a_bad_parameter_is_named(name, parameter, values, problem):
    for value in values:
        with pytest.raises(ValueError, match=f"^{parameter} "):
            make(name, **{parameter: value}).fit(*problem[:2])


@pytest.mark.parametrize("name", ["cmsm", "gcmsm", "osm", "dcc", "gda", "pss-map"])
def test_one_class_where_two_are_needed(name, problem):
    with pytest.raises(ValueError, match="only 1 class"):
        make(name).fit(problem[0], [7] * 12)


@pytest.mark.parametrize("model", [softspan.CMSM(tau=0.9999), softspan.GCMSM(m=12)])
def test_an_explicit_setting_that_leaves_no_projection(model):
    sets, labels, queries, truth = split_sets(sets=8, features=12)
    with pytest.raises(ValueError, match="no projection"):
        model.fit(sets, labels)
    assert type(model)().fit(sets, labels).score(queries, truth) > 0.8


def test_a_query_outside_the_projection_gets_no_class(problem):
    sets, labels, _, _ = problem
    model = softspan.GCMSM().fit(np.pad(sets, ((0, 0), (0, 0), (0, 1))), labels)
    outside = np.eye(97)[-1:]
    assert model.classify(outside).label is None
    with pytest.raises(ValueError, match="set 0 lies wholly outside"):
        model.predict(outside)


def test_an_unfitted_model(name, problem):
    with pytest.raises(NotFittedError):
        make(name).classify(problem[0][0])


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ((2, 3, 2**22 + 1), "features, past the limit"),
        ((2, 2**24 + 1, 3), "frames, past the limit"),
        ((2, 20_000, 20_000), "eigenproblem of order 20000"),
        ((5000, 1000, 1000), "past the limit of 16 GiB"),
    ],
)
def test_input_past_a_limit_is_refused_before_it_is_read(shape, message):
    with pytest.raises(ValueError, match=message):
        softspan.GCMSM().fit(np.broadcast_to(np.float32("nan"), shape), np.arange(shape[0]) % 2)


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS and /proc")
@pytest.mark.parametrize(("name", "megabytes"), [("gcmsm", 10), ("gcmsm", 60), ("pss", 120)])
def test_running_out_of_memory_is_an_error_that_loses_nothing(name, megabytes):
    printed = run_python(f"""
        import resource, support
        sets, labels, queries, truth = support.split_sets(frames=2)
        model = support.make("{name}", n_jobs=2).fit(sets, labels)
        large = support.make_sets(80, 3, 30, 1024)
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + ({megabytes} << 20),) * 2)
        try:
            model.fit(*large)
        except MemoryError as error:
            print(error, (model.predict(queries) == truth).mean())
    """)
    assert "use fewer" in printed
    assert printed.endswith("1.0\n")


def test_an_errors_fields_say_where_and_why(problem):
    sets = [*problem[0][:2], with_value(problem[0][2], np.nan)]
    with pytest.raises(softspan.InputError) as caught:
        softspan.Auto().fit(sets, [0, 1, 2])
    assert (caught.value.set, caught.value.frame, caught.value.cause) == (2, 5, "contains NaN")
