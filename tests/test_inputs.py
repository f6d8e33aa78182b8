"""The same values give the same result, however they are held."""

import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import softspan
from support import assert_close, make, split_sets


@pytest.fixture(scope="module")
def whole():
    """Frames of whole numbers up to 255."""
    sets, labels, queries, _ = split_sets()
    return (
        np.clip(sets * 15 + 128, 0, 255).round(),
        labels,
        np.clip(queries * 15 + 128, 0, 255).round(),
    )


def read_only(x):
    x = x.copy()
    x.flags.writeable = False
    return x


def unaligned(x):
    return np.frombuffer(b"\0" + x.tobytes(), x.dtype, offset=1).reshape(x.shape)


FORMS = {
    **{
        str(dtype): lambda x, dtype=dtype: x.astype(dtype)
        for dtype in [
            "uint8",
            "uint16",
            "int16",
            "int64",
            "float16",
            "float64",
            ">f4",
            ">u2",
            "g",
            "O",
        ]
    },
    "fortran": np.asfortranarray,
    "read-only": read_only,
    "unaligned": unaligned,
    "reversed": lambda x: x[::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1],
    "temporary slices": lambda x: [np.repeat(s, 2, axis=1)[:, ::2] for s in x],
    "nested lists": lambda x: x.tolist(),
    "lists of frames": lambda x: tuple(list(s) for s in x),
    "data frames": lambda x: [pd.DataFrame(s) for s in x],
    "a series of sets": lambda x: pd.Series(list(x), index=range(len(x), 0, -1)),
    "matrices": lambda x: [s.view(np.matrix) for s in x],
    "nothing masked": np.ma.masked_invalid,
    "images": lambda x: x.reshape(len(x), -1, 8, 12),
    "transposed images": lambda x: (
        x.reshape(len(x), -1, 8, 12).swapaxes(2, 3).copy().swapaxes(2, 3)
    ),
}


def test_every_form_gives_the_same_scores(name, whole):
    sets, labels, queries = whole
    expected = make(name).fit(sets, labels).similarity(queries)
    for form, convert in FORMS.items():
        found = make(name).fit(convert(sets), labels).similarity(convert(queries))
        np.testing.assert_array_equal(found, expected, err_msg=form)


def test_the_top_of_uint16_does_not_overflow(name, whole):
    sets, labels, queries = whole
    wide = make(name).fit((sets * 257).astype(np.uint16), labels)
    expected = make(name).fit(sets, labels).similarity(queries)
    assert_close(wide.similarity((queries * 257).astype(np.uint16)), expected, 1e-3)


def test_a_memory_map(fitted, problem, tmp_path):
    np.save(tmp_path / "sets.npy", problem[2])
    mapped = np.load(tmp_path / "sets.npy", mmap_mode="r")
    np.testing.assert_array_equal(fitted.similarity(mapped), fitted.similarity(problem[2]))


def test_torch_tensors(fitted, problem):
    torch = pytest.importorskip("torch")
    tensor = torch.tensor(problem[2], requires_grad=True)
    for given in (tensor, list(tensor)):
        np.testing.assert_array_equal(fitted.similarity(given), fitted.similarity(problem[2]))


def test_a_row_is_one_frame(fitted, problem):
    frames = problem[2][0]
    np.testing.assert_array_equal(fitted.similarity(frames), fitted.similarity(frames[:, None]))
    np.testing.assert_array_equal(
        fitted.similarity(pd.DataFrame(frames)), fitted.similarity(frames)
    )
    assert fitted.classify(frames[0]) == fitted.classify(frames[:1])
    assert fitted.stream().push(frames[:1]) == fitted.stream().push(frames[0])


def test_a_lone_image_is_one_frame(problem):
    sets, labels, queries, _ = problem
    model = softspan.GCMSM().fit(sets.reshape(12, 12, 8, 12), labels)
    assert model.frame_shape_ == (8, 12)
    assert model.classify(queries[0, 0].reshape(8, 12)) == model.classify(queries[0, :1])


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32, np.float64])
def test_python_copies_nothing(dtype):
    sets = np.random.default_rng(0).integers(0, 255, (6, 30, 8192)).astype(dtype)[:, :, ::2]
    softspan.GMSM().fit(sets, range(6))
    tracemalloc.start()
    softspan.GMSM().fit(sets, range(6)).predict(list(sets))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < sets[0].nbytes / 2


@pytest.mark.parametrize(
    "labels",
    [
        np.array([-(2**63), 2**63 - 1, 0]),
        np.array([3, 1, 2], np.uint8),
        np.array([1.0, -2.0, 5.0]),
        np.array([True, False, True]),
        np.array(["1", "01", ""]),
        np.array(["りんご", 'é\n"', "🍎\0"], dtype=object),
    ],
)
def test_labels_come_back_exactly(labels, problem, tmp_path):
    sets = problem[0][:3]
    softspan.GMSM().fit(sets, labels).save(tmp_path / "model")
    model = softspan.load(tmp_path / "model")
    np.testing.assert_array_equal(model.predict(sets), labels, strict=True)
    np.testing.assert_array_equal(model.classes_, np.unique(labels))
    assert model.classify(sets[2]).label == labels[2]


def test_a_float64_image_as_wide_as_the_features_is_still_an_image():
    images = np.random.default_rng(0).random((2, 3, 10, 16))
    model = softspan.GMSM(features=softspan.ImageFeatures(size=4)).fit(images, [0, 1])
    assert model.classify(images[0, 0]) == model.classify(images[0, :1])


@pytest.mark.parametrize("features", [None, softspan.ImageFeatures(size=4)])
@pytest.mark.parametrize("mode", ["P", "CMYK"])
def test_pillow_images_are_read_by_their_colours(mode, features):
    sets = np.random.default_rng(0).integers(0, 255, (2, 3, 8, 8, 3), np.uint8)
    model = softspan.GMSM(features=features).fit(sets, [0, 1])
    images = [Image.fromarray(frame).convert(mode) for frame in sets[0]]
    assert model.classify(images) == model.classify(np.array([i.convert("RGB") for i in images]))


@pytest.mark.parametrize("shape", [(20, 30), (20, 30, 1), (20, 30, 3), (20, 30, 4)])
def test_one_image_gives_one_vector(shape):
    image = np.random.default_rng(0).integers(0, 255, shape, np.uint8)
    features = softspan.ImageFeatures("gradients")
    for given in (image, Image.fromarray(image.squeeze())):
        np.testing.assert_allclose(features.extract(given), features.extract([image]), atol=0.02)
        assert features.extract(given).shape == (1, features.length)


@pytest.mark.parametrize(
    ("frames", "cause"),
    [
        (None, "is None, which cv2.imread"),
        ([np.ones((8, 8)), None], "1 is None, which cv2.imread"),
        ([None, np.ones((8, 8))], "0 is None, which cv2.imread"),
        ("photos/cup", "is a path.*load_set"),
        (Path("cup.mp4"), "is a path.*load_set"),
        (["1.jpg", "2.jpg"], "path.*load_set"),
        ([Path("1.jpg")], "is a path.*load_set"),
        (np.array([Path("1.jpg")]), "path.*load_set"),
        (np.ones((2, 3, 8, 8)), "channels come first"),
        ([np.ones((3, 8, 8))], "channels come first"),
    ],
)
def test_a_common_slip_is_named(frames, cause):
    features = softspan.ImageFeatures(size=4)
    model = softspan.GMSM(features=features).fit(np.eye(8)[None, None], [0])
    for call in (model.classify, features.extract, lambda one: model.fit([one], [0])):
        with pytest.raises(ValueError, match=cause):
            call(frames)
