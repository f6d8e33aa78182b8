"""Boxes, masks, pixel formats, turns and lists of features."""

from functools import partial

import cv2
import numpy as np
import pytest

import softspan
from softspan import ImageFeatures, Pictures
from support import assert_close
from tiny_network import colour_network, masks_of, scenes

NAMES = ["blue", "green", "red"]


@pytest.fixture(scope="module")
def photo():
    small = np.random.default_rng(0).integers(40, 215, (6, 8, 3), dtype=np.uint8)
    return cv2.resize(small, (128, 96), interpolation=cv2.INTER_LINEAR)


@pytest.fixture(params=["pixels", "gradients", "network"])
def features(request, tmp_path):
    if request.param == "network":
        return softspan.Network(colour_network(tmp_path / "own.onnx"))
    return ImageFeatures(request.param, 16)


def as_format(rgb, name):
    if name in ("bgr", "bgrx"):
        return np.dstack([rgb[..., ::-1], 0 * rgb[..., 0]])[..., : len(name)]
    y, u, v = np.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420).ravel(), [96 * 128, 120 * 128])
    chroma = np.stack([u, v], 1).reshape(48, 128)
    if name == "nv12":
        return np.r_[y.reshape(96, 128), chroma]
    return np.dstack([y.reshape(96, 128), chroma.repeat(2, 0)])


@pytest.mark.parametrize("name", ["bgr", "bgrx", "yuyv", "nv12"])
@pytest.mark.parametrize("region", ["none", "boxes", "masks"])
def test_a_declared_format_gives_what_opencvs_conversion_does(name, region, features, photo):
    box = [(20, 10, 64, 64)]
    given = {"none": {}, "boxes": {"boxes": box}, "masks": {"masks": masks_of(box)}}[region]
    frame = as_format(photo, name)
    codes = {"yuyv": cv2.COLOR_YUV2RGB_YUYV, "nv12": cv2.COLOR_YUV2RGB_NV12}
    rgb = cv2.cvtColor(frame, codes[name]) if name in codes else photo
    found = features.extract(Pictures(frame, format=name, **given))[0]
    expected = features.extract(Pictures(rgb, **given))[0]
    assert np.linalg.norm(found - expected) <= (0.08 * (name in codes)) * np.linalg.norm(expected)


@pytest.mark.parametrize("kind", ["pixels", "gradients", "depth"])
def test_a_box_crops_and_a_mask_blacks_out(kind, photo):
    extract = ImageFeatures(kind).extract
    image = photo[..., 0].astype(np.uint16) if kind == "depth" else photo
    mask = np.random.default_rng(0).random((96, 128)) > 0.3
    black = (image.T * mask.T).T
    for given, expected in [
        ({"boxes": (100, -5, 50, 45)}, image[:40, 100:]),
        ({"boxes": (3, 3, 0, 0)}, 0 * image),
        ({"masks": mask}, black),
        ({"masks": mask * 0.8, "boxes": (7, 9, 30, 20)}, black[9:29, 7:37]),
    ]:
        assert_close(extract(Pictures(image, **given)), extract(expected), 1e-6)


@pytest.mark.parametrize("region", ["boxes", "masks"])
def test_a_model_remembers_that_it_needs_regions(region, tmp_path):
    clips, boxes = zip(*(scenes(name, 5, 0) for name in NAMES), strict=True)
    regions = boxes if region == "boxes" else list(map(masks_of, boxes))
    model = softspan.GMSM(features=ImageFeatures("gradients"))
    model.fit(clips, NAMES, **{region: regions}).save(tmp_path / "model")
    model = softspan.load(tmp_path / "model")
    assert model.regions_ == region
    assert model.classify(clips[1], **{region: regions[1]}).label == "green"
    one = {"boxes": "box", "masks": "mask"}[region]
    assert model.stream().push(clips[2][0], **{one: regions[2][0]}).nearest == "red"
    for call in (model.classify, lambda clip: model.partial_fit([clip], ["new"])):
        with pytest.raises(ValueError, match=f"frame 0: has no {one}"):
            call(clips[0])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"boxes": [(200, 0, 5, 5)]}, "outside the image"),
        ({"boxes": [(0, 0, -5, 5)]}, "no negative side"),
        ({"boxes": [(0.1, 0.2, 0.5, 0.5)]}, "must be in pixels"),
        ({"boxes": [(0, 0, 5, 5)] * 2}, "1 frames, but 2 boxes"),
        ({"masks": np.ones((9, 12))}, "mask is 9x12 pixels"),
        ({"format": "nv12"}, "NV12 is"),
        ({"format": "bgrx"}, "BGRX is"),
    ],
)
def test_what_does_not_fit_the_frame(given, message, photo):
    with pytest.raises(ValueError, match=message):
        ImageFeatures().extract(Pictures(photo, **given))


def test_regions_need_image_features(photo):
    with pytest.raises(ValueError, match="image features"):
        softspan.MSM().fit([photo[None]], [0], boxes=[[(0, 0, 5, 5)]])


def test_a_depth_map_is_refused_by_a_colour_model(features):
    clips = [scenes(name, 4, seed)[0] for seed, name in enumerate(NAMES)]
    model = softspan.GMSM(features=features).fit(clips, NAMES)
    with pytest.raises(ValueError, match="like a depth map"):
        model.classify(np.full((96, 128), 1500, np.uint16))


def test_teaching_quarter_turns(photo):
    other = photo[::-1, :, ::-1]
    model = softspan.GMSM(features=ImageFeatures("pixels", turns=True)).fit([photo, other], [0, 1])
    turned = [np.rot90(image, k) for image in (photo, other) for k in range(4)]
    assert_close(model.similarity(turned).max(1), np.ones(8))
    assert list(model.predict(turned)) == [0] * 4 + [1] * 4


def test_colour_and_depth_as_two_views():
    """Each alone confuses two pairs of the four classes."""
    rng = np.random.default_rng(0)
    slopes = (
        np.broadcast_to(np.arange(128.0), (96, 128)),
        np.broadcast_to(np.arange(96.0), (128, 96)).T,
    )

    def recording(label, seed):
        depths = 1000 + slopes[label % 2] + rng.normal(0, 5, (4, 96, 128))
        return Pictures(scenes(NAMES[label // 2], 4, seed, 90)[0], depths=depths.astype(np.uint16))

    labels = np.arange(24) % 4
    sets = [recording(label, seed) for seed, label in enumerate(labels)]
    model = softspan.Auto(features=[ImageFeatures("gradients"), ImageFeatures("depth")])
    assert model.fit(sets[:16], labels[:16]).score(sets[16:], labels[16:]) == 1
    with pytest.raises(ValueError, match="only Auto"):
        softspan.GCMSM(features=model.features).fit(sets, labels)


def test_a_background_calibrates_a_model_without_patches():
    film = partial(scenes, count=8, side=60, place=(120, 110, 100))
    clips = [film(name, seed=seed)[0] for seed, name in enumerate(NAMES * 2)]
    model = softspan.Auto(features=ImageFeatures("gradients"))
    model.fit(clips[:5], (NAMES * 2)[:5], background=[film(None, seed=0)[0]])
    model.partial_fit(clips[5:], ["red"])
    assert model.classify(film(None, seed=9)[0]).label is None
    assert model.classify(film("red", seed=9)[0]).label == "red"
