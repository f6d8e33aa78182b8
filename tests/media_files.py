"""Small images, videos and folders for the tests of loading and of the command line."""

import tarfile

import av
import numpy as np
from PIL import Image


def noise(*shape, seed=0, dtype=np.uint8):
    return np.random.default_rng(seed).integers(1, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def stripes(direction, frames=6, seed=0, side=24):
    """Grey frames whose class is the direction of their stripes, in eighths of a half turn."""
    random = np.random.default_rng([direction, seed])
    y, x = np.mgrid[:side, :side] / side
    angles = direction * np.pi / 8 + random.normal(0, 0.03, (frames, 1, 1))
    phases = random.uniform(0, 2 * np.pi, (frames, 1, 1))
    waves = np.sin(20 * (x * np.cos(angles) + y * np.sin(angles)) + phases)
    return (128 + 100 * waves + random.normal(0, 4, waves.shape)).astype(np.uint8)


def save_image(path, image, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(path, **options)
    return path


def save_frames(folder, frames, name="{}.png"):
    for number, frame in enumerate(frames):
        save_image(folder / name.format(number), frame)
    return folder


def save_pages(path, frames, **options):
    first, *others = map(Image.fromarray, frames)
    return save_image(path, first, save_all=True, append_images=others, **options)


def save_video(
    path,
    frames,
    codec="ffv1",
    pixel_format="bgr0",
    rate=10,
    turn=None,
    *,
    stamps=None,
    sound=0,
    muxing=None,
    **options,
):
    """Lossless by default. `turn` is (degrees anticlockwise, mirrored) for the player to apply,
    `stamps` are the frames' numbers on the clock, and `sound` is a sound track's seconds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", container_options=muxing) as container:
        stream = container.add_stream(codec, rate=rate, options=options)
        codec = stream.codec_context
        codec.height, codec.width = frames[0].shape[:2]
        codec.pix_fmt = pixel_format
        if turn:
            stream.set_display_rotation(turn[0], hflip=turn[1])
        packets = encoded_sound(container, sound) if sound else []
        for frame, stamp in zip(frames, stamps or range(len(frames)), strict=True):
            layout = "rgb24" if frame.ndim == 3 else "gray" if frame.itemsize == 1 else "gray16le"
            if frame.ndim == 3 and frame.itemsize == 2:
                layout = "rgb48le"
            picture = av.VideoFrame.from_ndarray(frame, layout)
            picture.pts = stamp
            packets += stream.encode(picture)
        packets += stream.encode()
        container.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def encoded_sound(container, seconds, codec="aac"):
    stream = container.add_stream(codec, rate=44100, layout="mono")
    wave = np.sin(np.arange(44100 * seconds, dtype=np.float32) / 20)[None]
    frame = av.AudioFrame.from_ndarray(wave, "fltp", "mono")
    frame.sample_rate, frame.pts = 44100, 0
    return stream.encode(frame) + stream.encode()


def picture(kind, view=0, side=64):
    """Smooth colours, as in a photograph. Views of one kind are alike."""
    base = np.random.default_rng(kind).integers(0, 256, (8, 8, 3))
    change = np.random.default_rng([kind, view + 1]).integers(-25, 25, (8, 8, 3))
    small = Image.fromarray((base + change).clip(0, 255).astype(np.uint8))
    return np.asarray(small.resize((side, side), Image.Resampling.BICUBIC))


COLOURS = {"red": (230, 30, 30), "green": (30, 220, 40), "blue": (30, 40, 230)}


def scene(colour=None, seed=0, size=(128, 128), box=None):
    """Grey clutter with a striped thing of that colour in `box`, and the thing's mask."""
    random = np.random.default_rng([seed, *COLOURS.get(colour, ())])
    clutter = Image.fromarray(random.integers(70, 180, (16, 16), np.uint8)).convert("RGB")
    frame = np.array(clutter.resize(size[::-1], Image.Resampling.BICUBIC))
    mask = np.zeros(size, np.uint8)
    if colour:
        side = min(size) * 3 // 8
        x, y, width, height = box or (*random.integers(0, min(size) - side, 2), side, side)
        shades = random.uniform(0.8, 1, (height, 1, 1))
        frame[y : y + height, x : x + width] = shades * COLOURS[colour]
        mask[y : y + height, x : x + width] = 255
    return frame, mask


def write_scenes(root, colours=COLOURS, sets=2, frames=3, masks=False):
    for colour in colours:
        for number in range(sets):
            made = [scene(colour, 100 * number + i) for i in range(frames)]
            folder = save_frames(root / str(colour) / f"set{number}", [one for one, _ in made])
            if masks:
                save_frames(folder / "masks", [mask for _, mask in made])
    return root


def save_network(path):
    """A fixed random convolution, from (1, 3, 64, 64) to 8 x 8 patches of 24 values."""
    from onnx import TensorProto, helper, numpy_helper, save

    random = np.random.default_rng(0)
    kernel = random.normal(size=(24, 3, 1, 1)) + random.normal(size=(24, 3, 8, 8))
    weights = {"kernel": kernel / 64, "bias": random.uniform(0, 0.5, 24)}
    graph = helper.make_graph(
        [
            helper.make_node("Conv", ["pixels", *weights], ["sums"], strides=[8, 8]),
            helper.make_node("Relu", ["sums"], ["patches"]),
        ],
        "tiny",
        [helper.make_tensor_value_info("pixels", TensorProto.FLOAT, [1, 3, 64, 64])],
        [helper.make_tensor_value_info("patches", TensorProto.FLOAT, [1, 24, 8, 8])],
        [numpy_helper.from_array(one.astype(np.float32), name) for name, one in weights.items()],
    )
    save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)
    return path


def count_passes(monkeypatch):
    """A list that grows by one whenever a network runs."""
    from onnxruntime import InferenceSession

    passes, run = [], InferenceSession.run

    def counted(*arguments, **options):
        passes.append(1)
        return run(*arguments, **options)

    monkeypatch.setattr(InferenceSession, "run", counted)
    return passes


def mean_difference(a, b):
    return np.abs(np.asarray(a, float) - b).mean()


def unpack(archive, folder):
    with tarfile.open(archive) as tar:
        tar.extractall(folder, filter="data")
    return folder
