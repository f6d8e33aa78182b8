"""Networks as features, and Auto on their patches."""

import pickle
import struct

import numpy as np
import onnx
import onnxruntime
import pytest
import xxhash
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import softspan
from media_files import save_frames
from support import assert_close, run_python
from tiny_network import BIAS, DEPTH, WEIGHTS, colour_network, masks_of, scenes
from whole_frames import overlap

NAMES = ["blue", "green", "red"]
PLACES = {"blue": (200, 200, 90), "green": (90, 60, 40), "red": (120, 190, 200)}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return colour_network(tmp_path_factory.mktemp("network") / "colours.onnx")


@pytest.fixture(scope="module")
def clips():
    return [scenes(name, 12, seed)[0] for seed, name in enumerate(NAMES)]


@pytest.fixture
def model(path, clips):
    return softspan.Auto(features=softspan.Network(path)).fit(clips, NAMES)


@pytest.fixture
def passes(monkeypatch):
    made, run = [], onnxruntime.InferenceSession.run
    monkeypatch.setattr(
        onnxruntime.InferenceSession, "run", lambda *given: made.append(1) or run(*given)
    )
    return made


@pytest.mark.parametrize("output", ["map", "tokens", "vector"])
@pytest.mark.parametrize("side", [32, "free"])
def test_the_core_resizes_and_normalises_once(output, side, tmp_path):
    image = np.random.default_rng(0).integers(256, size=(96, 64, 3), dtype=np.uint8)
    path = colour_network(tmp_path / "own.onnx", output, side)
    network = softspan.Network(path, 32 if side == "free" else 224, mean=(0.1, 0.2, 0.3), std=0.5)
    patches = (image.reshape(8, 12, 8, 8, 3).mean((1, 3)) / 255 - [0.1, 0.2, 0.3]) / 0.5
    expected = np.cos(patches @ WEIGHTS[:, :, 0, 0].T + BIAS).mean((0, 1))
    assert (network.side, network.length) == (32, DEPTH)
    for same in (image, image / 255, image.astype(np.float32), image * np.uint16(257)):
        assert_close(network.extract(same)[0], expected)


@pytest.mark.parametrize("kind", ["network", "pixels"])
def test_a_dark_float_frame_has_the_white_of_its_set(path, clips, kind):
    features = softspan.Network(path) if kind == "network" else softspan.ImageFeatures("pixels", 8)
    model = softspan.Auto(features=features).fit(clips, NAMES)
    fading = np.concatenate([clips[0][:3], clips[1][:3] // 100])
    expected = model.similarity([fading])
    assert_close(model.similarity([fading.astype(np.float32)]), expected)
    assert_close(model.similarity([list(fading[::-1].astype(float))]), expected)

    def last_score(frames):
        return [stream.push(frame).score for frame in frames][-1]

    stream = model.stream(3)
    expected = last_score(fading)
    assert last_score(fading.astype(np.float32)) == pytest.approx(expected, rel=1e-4)
    stream.reset()
    assert last_score(fading / 255) == pytest.approx(expected, rel=1e-4)


def test_one_frame_on_another_scale_does_not_darken_the_rest(clips):
    model = softspan.Auto(features=softspan.ImageFeatures("pixels", 8)).fit(clips, NAMES)
    mixed = clips[1] / 255
    mixed[2] *= 255
    assert_close(model.similarity([mixed]), model.similarity(clips[1:2]))
    streams = [(model.stream(3), frames) for frames in (mixed, clips[1])]
    found, expected = ([one.push(frame).score for frame in frames][-1] for one, frames in streams)
    assert found == pytest.approx(expected, rel=1e-4)


def test_it_finds_a_small_object_and_says_where(model):
    for seed, name in enumerate(NAMES):
        frames, boxes = scenes(name, 3, 10 + seed, side=24)
        match = model.classify(frames)
        assert (match.label, match.confidence > 0.9) == (name, True)
        assert overlap(match.box, boxes[-1]) > 0.5
        row, column = np.unravel_index(model.heat_map(frames)[-1].argmax(), (16, 16))
        assert masks_of(boxes)[-1, 6 * row + 3, 8 * column + 4]
    assert model.classify(frames, boxes=boxes).box == tuple(boxes[-1])
    assert model.classify(frames, masks=masks_of(boxes)).box == tuple(boxes[-1])


def test_rows_stand_for_the_images(model):
    frames = scenes("red", 3, 10, side=16)[0]
    assert model.classify(model.extract(frames)) == model.classify(frames)


@pytest.mark.parametrize("kind", ["Auto", "GCMSM"])
def test_a_set_that_is_read_for_a_model_scores_as_its_pictures(path, clips, kind, tmp_path):
    model = getattr(softspan, kind)(features=softspan.Network(path)).fit(clips, NAMES)
    frames = scenes("red", 3, 10, side=16)[0]
    folder = save_frames(tmp_path / "red/set", frames)
    (of_folder,), _ = softspan.load_folder(tmp_path, model, teaching=False)
    for rows in (softspan.load_set(folder, model), of_folder):
        assert_close(model.decision_function([rows]), model.decision_function([frames]))
    model.partial_fit(*softspan.load_folder(tmp_path, model))
    with pytest.raises(NotFittedError):
        softspan.load_set(folder, clone(model))


def test_passes_of_the_network(path, model, passes):
    frames = scenes("red", 200, 10, side=16)[0]
    stream = model.stream(follow=True)
    pushed = [stream.push(frame) for frame in frames[:5]][-1]
    assert len(passes) == 10  # with the second look
    expected = model.classify(frames[:5])
    assert (pushed.label, pushed.box) == (expected.label, expected.box)
    assert pushed.score == pytest.approx(expected.score, rel=1e-4)
    passes.clear()
    once = softspan.Auto(features=softspan.Network(path, second_look=False))
    once.fit([frames, frames[:1].repeat(50, 0)], ["moving", "still"])
    assert len(passes) == 8 + 1
    once.stream().push(frames[0])
    assert len(passes) == 10


@pytest.mark.parametrize("remedy", ["masks", "boxes", "background"])
def test_objects_taught_each_in_a_place_of_its_own(remedy, path):
    clips, boxes = zip(*(scenes(n, 8, 0, 24, PLACES[n]) for n in NAMES), strict=True)
    model = softspan.Auto(features=softspan.Network(path))
    with pytest.warns(UserWarning, match="cannot tell the objects from their places"):
        model.fit(clips, NAMES)
    empty = [scenes(None, 3, 1, place=place)[0] for place in PLACES.values()]
    given = {"masks": map(masks_of, boxes), "boxes": boxes, "background": empty}[remedy]
    model.fit(clips, NAMES, **{remedy: given})
    assert model.classify(scenes("red", 3, 2, 24, PLACES["blue"])[0]).label == "red"
    if remedy == "background":
        assert model.classify(scenes(None, 3, 2, place=PLACES["blue"])[0]).label is None
        stream = model.stream(follow=True)
        video = np.r_[clips[2], scenes(None, 4, 2, place=PLACES["red"])[0]]
        assert [stream.push(frame).label for frame in video][-5::4] == ["red", None]


@pytest.mark.parametrize("several", [False, True])
def test_the_file_carries_the_network_and_the_model_lives_on(several, clips, tmp_path):
    network = softspan.Network(colour_network(tmp_path / "own.onnx"))
    model = softspan.Auto(
        features=[network, softspan.ImageFeatures("pixels", 4)] if several else network
    )
    empty, pink = [scenes(None, 2, 5)[0]], scenes("pink", 8, 6)[0]
    model.fit(clips, NAMES, background=empty).calibrate([scenes("red", 4, 7)[0]], ["red"], 0.1)
    fresh = clone(model).fit([*clips[1:], pink], [*NAMES[1:], "pink"], background=empty)
    model.save(tmp_path / "model")
    (tmp_path / "own.onnx").unlink()
    query = scenes("pink", 2, 9, side=20)[0]
    for copy in (softspan.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert copy.classify(query) == model.classify(query)
        copy.partial_fit([pink], ["pink"]).forget("blue")
        assert_close(copy.decision_function([query]), fresh.decision_function([query]))
        stream = copy.stream()
        pushed = [stream.push(frame) for frame in query][-1]
        assert (pushed.nearest, pushed.box) == ("pink", fresh.classify(query).box)
    assert clone(softspan.load(tmp_path / "model")).fit(clips, NAMES).predict([clips[1]]) == "green"
    assert model.compare(*clips[:2]) < model.compare(clips[0], clips[0]) == pytest.approx(1)


def test_other_methods_get_one_vector_a_frame(path, clips):
    network = softspan.Network(path)
    model = softspan.GMSM(features=network).fit(clips, NAMES)
    plain = softspan.GMSM().fit(network.transform(clips), NAMES)
    assert_close(model.similarity(clips), plain.similarity(network.transform(clips)))
    assert model.classify(clips[0]).box is None
    with pytest.raises(ValueError, match="needs Auto"):
        model.heat_map(clips[0])


def test_a_network_in_a_model_file_can_read_no_other_file(model, path, tmp_path):
    model.save(tmp_path / "model")
    network = onnx.load(path)
    tensor = network.graph.initializer[1]
    onnx.external_data_helper.set_external_data(tensor, "secret")
    tensor.ClearField("raw_data")
    original = path.read_bytes()
    while network.ByteSize() < len(original):
        network.producer_name += "x"
    assert network.ByteSize() == len(original)
    data = (tmp_path / "model").read_bytes().replace(original, network.SerializeToString())[:-8]
    (tmp_path / "model").write_bytes(data + struct.pack("<Q", xxhash.xxh64_intdigest(data)))
    with pytest.raises(softspan.FormatError, match="refers to another file"):
        softspan.load(tmp_path / "model")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"providers": "NoSuchProvider"}, "no provider NoSuchProvider"),
        ({"std": 0}, "deviation finite and above 0"),
        ({"mean": (1, 2)}, "mean must be one number or 3"),
    ],
)
def test_bad_settings(options, message, path):
    with pytest.raises(ValueError, match=message):
        softspan.Network(path, **options).fit()


def test_its_libraries_load_only_when_used():
    printed = run_python("""
        import sys, softspan, support
        softspan.Network(), softspan.Auto().fit(*support.split_sets()[:2])
        print({"onnx", "onnxruntime", "huggingface_hub"} & set(sys.modules))
        """)
    assert printed.strip() == "set()"


def test_a_small_object_before_a_fixed_camera_makes_its_frames_differ(path, passes):
    frames = np.full((8, 480, 640, 3), 120, np.uint8)
    for i, frame in enumerate(frames):
        frame[50 * i : 50 * i + 16, 30:46] = (230, 30, 30)
    network = softspan.Network(path).fit()
    passes.clear()
    softspan.Auto(features=network).fit([frames, frames[:, ::-1, :, ::-1]], [0, 1])
    assert len(passes) == 16


def test_frames_in_which_the_detector_found_nothing_are_passed_over(path):
    frames, boxes = scenes("red", 1, 0)
    found = [None] * 40 + [boxes[0]] + [None] * 40
    model = softspan.Auto(features=[softspan.Network(path)])
    assert model.fit([frames.repeat(81, 0)], ["red"], boxes=[found]).regions_ == "none"
    assert overlap(model.classify(frames).box, boxes[0]) > 0.5


def test_training_pictures_are_noticed_whatever_their_regions(path):
    clips, boxes = zip(*(scenes(name, 20, seed) for seed, name in enumerate(NAMES)), strict=True)
    model = softspan.Auto(features=softspan.Network(path)).fit(clips, NAMES, boxes=boxes)
    held = [softspan.Pictures(clips[0], boxes=boxes[0]), clips[1][:5], scenes("red", 9, 9)[0]]
    with pytest.warns(UserWarning, match="2 of the 3 calibration sets are training sets"):
        model.calibrate(held, NAMES)


def test_the_heat_of_a_boxed_frame_lies_on_the_box(model):
    frames, boxes = scenes("red", 1, 3, side=24)
    heat = model.heat_map(softspan.Pictures(frames, boxes=boxes))[0]
    hot = np.kron(heat > (heat.min() + heat.max()) / 2, np.ones((6, 8))) > 0
    inside = masks_of(boxes)[0]
    assert hot[inside].mean() > 0.9
    assert hot.sum() < 2.5 * inside.sum()
