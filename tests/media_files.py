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
        stream.height, stream.width = frames[0].shape[:2]
        stream.pix_fmt = pixel_format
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


def mean_difference(a, b):
    return np.abs(np.asarray(a, float) - b).mean()


def unpack(archive, folder):
    with tarfile.open(archive) as tar:
        tar.extractall(folder, filter="data")
    return folder
