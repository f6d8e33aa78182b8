"""From a folder to a model, beside a plain Pillow loop and `yardstick.Tuned`; memory on a video.

    python bench/loading.py png      3,280 PNGs of 256 x 256, as in ETH-80
    python bench/loading.py jpeg     3,280 JPEGs of 4032 x 3024, as from a phone
    python bench/loading.py video    peak memory on 10 minutes of 1080p H.264

The files are generated in a temporary folder. `--views` and `--minutes` make a run shorter.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from time import perf_counter

import numpy as np
from PIL import Image

import softspan
import yardstick

CLASSES, OBJECTS = 8, 10
PHONE = (4032, 3024)
FRAME_RATE = 30


def picture(label: int, size: tuple[int, int], number: int = 0, view: int = 0) -> Image.Image:
    """One of 41 views of a smooth pattern, under grain that makes it compress like a photograph."""
    pattern = np.random.default_rng(label).uniform(40, 215, (12, 12, 3))
    pattern += np.random.default_rng([label, number]).normal(0, 25, pattern.shape)
    coarse = Image.fromarray(pattern.clip(20, 235).astype(np.uint8))
    left = 4 * (view % 41) / 41
    smooth = np.asarray(coarse.resize(size, Image.Resampling.BICUBIC, (left, 2, left + 8, 10)))
    grain = np.random.default_rng([label, number, view]).integers(-4, 5, (*size[::-1], 1), np.int16)
    return Image.fromarray((smooth + grain).clip(0, 255).astype(np.uint8))


def write_folder(root: Path, kind: str, views: int) -> None:
    for label in range(CLASSES):
        originals = []
        for number in range(OBJECTS):
            folder = root / f"class{label}" / f"object{number}"
            folder.mkdir(parents=True)
            for view in range(views):
                path = folder / f"{view}.{kind}"
                if kind == "png":
                    picture(label, (256, 256), number, view).save(path)
                elif number == 0:
                    picture(label, PHONE, number, view).save(path, quality=90)
                    originals.append(path)
                else:  # a class's objects share their photographs, which keeps the folder to 1 GB
                    path.hardlink_to(originals[view])


def plain(root: Path) -> object:
    sets, labels = [], []
    for folder in sorted(root.glob("*/*")):
        frames = []
        for path in sorted(folder.iterdir()):
            with Image.open(path) as image:
                small = image.convert("L").resize((32, 32), Image.Resampling.BOX)
            frames.append(np.asarray(small).ravel())
        sets.append(np.array(frames))
        labels.append(folder.parent.name)
    return yardstick.Tuned().fit(sets, labels)


def with_features(kind: str) -> Callable[[Path], object]:
    features = softspan.ImageFeatures(kind)
    return lambda root: softspan.GCMSM(features=features).fit(*softspan.load_folder(root, features))


def time_folder(root: Path, kind: str, views: int, repeats: int) -> None:
    write_folder(root, kind, views)
    sizes = [path.stat().st_size for path in root.glob("*/*/*")]
    print(f"{len(sizes)} {kind} files of {np.mean(sizes) / 1e3:.0f} kB, median of {repeats}")
    routes = {
        "Pillow loop, Tuned": plain,
        "softspan, pixels": with_features("pixels"),
        "softspan, gradients": with_features("gradients"),
    }
    seconds = {name: [] for name in routes}
    for _ in range(repeats):
        for name, route in routes.items():
            start = perf_counter()
            route(root)
            seconds[name].append(perf_counter() - start)
    baseline = np.median(seconds["Pillow loop, Tuned"])
    for name, times in seconds.items():
        print(f"{name:<22}{np.median(times):8.2f} s{np.median(times) / baseline:7.2f}")


def write_video(path: Path, label: int, seconds: int) -> None:
    """One second is encoded, and its packets are repeated."""
    import av

    scene = np.asarray(picture(label, (1920 + 8 * FRAME_RATE, 1080)))
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", FRAME_RATE, {"preset": "veryfast"})
        stream.codec_context.width, stream.codec_context.height = 1920, 1080
        packets = []
        for i in range(FRAME_RATE):
            view = np.ascontiguousarray(scene[:, 8 * i : 8 * i + 1920])
            packets += stream.encode(av.VideoFrame.from_ndarray(view))
        packets += stream.encode()
        for second in range(seconds):
            for packet in packets:
                copy = av.Packet(bytes(packet))
                copy.stream, copy.time_base = stream, Fraction(1, FRAME_RATE)
                copy.pts = packet.pts + second * FRAME_RATE
                copy.dts = packet.dts + second * FRAME_RATE
                copy.duration, copy.is_keyframe = 1, packet.is_keyframe
                container.mux(copy)


def report_peak(name: str, *arguments: object) -> None:
    # Through a small parent: Linux counts the memory of the process that forks in a child's peak.
    parent = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    start = perf_counter()
    command = [sys.executable, "-c", parent, sys.executable, *map(str, arguments)]
    peak = int(subprocess.check_output(command)) * (1 if sys.platform == "darwin" else 1024)
    print(f"{name:<28}{peak / 1e6:6.0f} MB{perf_counter() - start:7.0f} s", flush=True)


def measure_video(root: Path, minutes: float) -> None:
    folder, model = root / "videos", root / "model"
    long = folder / "a/long.mp4"
    write_video(long, 0, round(60 * minutes))
    write_video(folder / "b/short.mp4", 1, 1)
    print(f"{minutes:g} minutes of 1080p at {FRAME_RATE} frames a second: peak resident memory")
    report_peak("load_folder", "-c", f"import softspan; softspan.load_folder({str(folder)!r})")
    report_peak("softspan fit", "-m", "softspan", "fit", folder, "-o", model)
    report_peak(
        "softspan predict --timeline", "-m", "softspan", "predict", model, long, "--timeline"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("kind", choices=["png", "jpeg", "video"])
    parser.add_argument("--views", type=int, default=41, help="images of each of the 80 objects")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--minutes", type=float, default=10)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.kind == "video":
            measure_video(Path(scratch), options.minutes)
        else:
            time_folder(Path(scratch), options.kind, options.views, options.repeats)


if __name__ == "__main__":
    main()
