"""Files as people save them give the frames that clean ones give."""

import re
import sys
import tracemalloc

import av
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from PIL.PngImagePlugin import PngInfo

import softspan
from media_files import (
    mean_difference,
    noise,
    save_frames,
    save_image,
    save_pages,
    save_video,
    stripes,
    unpack,
)
from softspan.loading import load_folder, load_set, sizing
from softspan.loading.images import image_values

GREY = noise(5, 12, 16)
COLOUR = noise(5, 12, 16, 3)


def enlarged(frame, factor):
    return frame.repeat(factor, axis=0).repeat(factor, axis=1)


@pytest.mark.parametrize(
    ("frames", "mode", "suffix"),
    [
        (GREY, "P", "png"),
        (GREY, "LA", "png"),
        (GREY, "RGB", "bmp"),
        (GREY, "L", "PGM"),
        (COLOUR, "RGBA", "png"),
        (COLOUR, "CMYK", "TIFF"),
        (COLOUR, "RGB", "tga"),
    ],
)
def test_modes_and_formats(tmp_path, frames, mode, suffix):
    save_frames(tmp_path, [Image.fromarray(f).convert(mode) for f in frames], "{}." + suffix)
    assert_array_equal(load_set(tmp_path), frames, strict=True)


def test_transparent_pixels_are_black(tmp_path):
    alpha = noise(12, 16, seed=1)
    path = save_image(tmp_path / "x.png", np.dstack([COLOUR[0], alpha]))
    assert_allclose(load_set(path)[0], COLOUR[0] * (alpha[..., None] / 255), atol=0.51)


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm", "mkv"])
def test_sixteen_bits_are_kept(tmp_path, suffix):
    frames = noise(3, 12, 16, dtype=np.uint16)
    if suffix == "mkv":
        save_video(tmp_path / "x.mkv", frames, pixel_format="gray16le")
    else:
        save_frames(tmp_path, frames, "{}." + suffix)
    assert_array_equal(load_set(tmp_path), frames, strict=True)


def test_a_mixed_folder_has_one_shape_and_scale(tmp_path):
    deep = noise(12, 16, dtype=np.uint16)
    save_frames(tmp_path / "a", [COLOUR[0], GREY[1], enlarged(COLOUR[2], 20), deep])
    save_frames(tmp_path / "b", [GREY[0] > 127])
    (a, b), _ = load_folder(tmp_path)
    assert a.dtype == b.dtype == np.uint16
    assert_array_equal(a[[0, 2]], COLOUR[[0, 2]].astype(int) * 257)
    assert_array_equal(a[1], np.dstack([GREY[1].astype(int) * 257] * 3))
    assert_array_equal(a[3], np.dstack([deep] * 3))
    assert_array_equal(b[0], np.dstack([(GREY[0] > 127) * 65535] * 3))


def test_large_or_varied_frames_come_out_at_the_working_size(tmp_path):
    frame = noise(64, 64, 3)
    save_frames(tmp_path / "large", [enlarged(frame, 4)] * 2)
    save_frames(tmp_path / "varied", [noise(20 + i, 30, 3) for i in range(3)])
    assert_array_equal(load_set(tmp_path / "large"), [frame] * 2)
    assert load_set(tmp_path / "varied").shape == (3, 64, 64, 3)


def test_a_shape_can_be_asked_for(tmp_path):
    save_frames(tmp_path / "colour", [enlarged(frame, 2) for frame in COLOUR])
    grey = [np.asarray(Image.fromarray(frame).convert("L")) for frame in COLOUR]
    assert_allclose(load_set(tmp_path / "colour", shape=(12, 16)), grey, atol=1)
    assert load_set(save_frames(tmp_path / "grey", GREY), shape=(5, 7, 3)).shape == (5, 5, 7, 3)


def test_shrinking_depth_leaves_out_its_holes(tmp_path):
    depth = np.where(noise(256, 256) > 80, 900, 0).astype(np.uint16)
    depth[:128] = 0
    (frame,) = load_set(save_image(tmp_path / "x.png", depth))
    assert (frame[:32] == 0).all()
    assert (frame[32:] == 900).all()


@pytest.mark.parametrize("suffix", ["png", "tif", "webp"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, 3)])
def test_exif_orientation(tmp_path, suffix, orientation, turns):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = np.rot90(COLOUR[0], turns)
    path = save_image(tmp_path / f"x.{suffix}", stored, exif=exif, lossless=True)
    assert_array_equal(load_set(path), COLOUR[:1])


@pytest.mark.parametrize("mode", ["L", "P", "RGBA", "CMYK", "I;16", "F"])
@pytest.mark.parametrize(
    ("orientation", "stored"), [(5, GREY[0].T), (6, np.rot90(GREY[0])), (8, np.rot90(GREY[0], 3))]
)
def test_an_uncompressed_tiff_is_turned(tmp_path, mode, orientation, stored):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = save_image(tmp_path / "x.tif", Image.fromarray(stored).convert(mode), exif=exif)
    assert_array_equal(load_set(path), GREY[:1])


def test_the_values_of_an_image_in_memory():
    image = Image.fromarray(COLOUR[0])
    palette = image.quantize(16)
    colours = np.reshape(palette.getpalette(), (-1, 3))
    assert_array_equal(image_values(palette), colours[np.asarray(palette)])
    assert_array_equal(image_values(image.convert("CMYK")), COLOUR[0], strict=True)
    translucent = Image.fromarray(np.dstack([GREY[0], GREY[1]]))
    assert_allclose(image_values(translucent), GREY[0] * (GREY[1] / 255), atol=0.5)


@pytest.mark.parametrize(
    ("dtype", "opaque"),
    [("u1", 255), ("u2", 65535), ("i8", 255), ("i4", 65535), ("f4", 255), ("f8", 1)],
)
@pytest.mark.parametrize("colours", [COLOUR, GREY[..., None]])
def test_alpha_in_an_array(tmp_path, colours, dtype, opaque):
    share = noise(5, 12, 16, 1, seed=1) % 6 / 5
    alpha = share if opaque == 1 else np.rint(share * opaque)
    np.save(tmp_path / "x.npy", np.concatenate([colours, alpha], axis=3).astype(dtype))
    assert_allclose(load_set(tmp_path), (colours * share).squeeze(), atol=0.5)


def test_an_array_of_one_image_is_one_frame(tmp_path):
    (tmp_path / "a").mkdir()
    for number, frame in enumerate(COLOUR):
        np.save(tmp_path / f"a/{number}.npy", frame)
    assert_array_equal(load_folder(tmp_path)[0], [COLOUR])
    np.save(tmp_path / "a/points.npy", np.ones((40, 25, 3)))
    with pytest.raises(ValueError, match=r"points\.npy.*ambiguous"):
        load_folder(tmp_path)


@pytest.mark.parametrize("frames", [COLOUR, noise(5, 12, 16, 3, dtype=np.uint16), COLOUR / 255])
def test_colour_of_any_type_becomes_its_luma(tmp_path, frames):
    np.save(tmp_path / "x.npy", frames)
    grey = load_set(tmp_path, shape=(12, 16, 1))
    assert grey.dtype == frames.dtype
    rounding = 0.51 if frames.dtype.kind == "u" else 1e-6
    assert_allclose(grey, frames @ [[0.299], [0.587], [0.114]], atol=rounding)


@pytest.mark.parametrize(
    ("name", "codec", "pixel_format"),
    [("x.mov", "png", "rgba"), ("x.webm", "libvpx-vp9", "yuva420p")],
)
def test_transparent_video_is_black(tmp_path, name, codec, pixel_format):
    rgba = np.full((32, 32, 4), 200, np.uint8)
    rgba[..., 3] = np.repeat([0, 255], 16)
    with av.open(str(tmp_path / name), "w") as container:
        stream = container.add_stream(codec, rate=10, width=32, height=32, pix_fmt=pixel_format)
        for _ in range(3):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgba, "rgba")))
        container.mux(stream.encode())
    expected = np.broadcast_to(np.repeat([0, 200], 16), (3, 32, 32))
    assert mean_difference(load_set(tmp_path, shape=(32, 32)), expected) < 2


@pytest.mark.parametrize("suffix", ["ts", "h264"])
def test_a_recorded_stream_is_a_set(tmp_path, suffix):
    frames = stripes(0, 12, side=32)
    save_video(tmp_path / f"a/x.{suffix}", frames, "libx264", "yuv420p")
    (loaded,), _ = load_folder(tmp_path, shape=(32, 32))
    assert mean_difference(loaded, frames) < 6


def test_photographs_in_every_orientation(data_dir, tmp_path):
    folder = unpack(data_dir / "exif-orientation.tar.gz", tmp_path) / "exif_orientation"
    frames = load_set(folder)
    for views in (frames[:9], frames[9:]):
        # Each has its number written on it, so they are not quite alike.
        assert max(mean_difference(view, views[1]) for view in views) < 3
        assert mean_difference(views[1, :, ::-1], views[1]) > 20


def test_pngsuite_agrees_with_ffmpeg(data_dir, tmp_path):
    folder = unpack(data_dir / "pngsuite.tar.gz", tmp_path) / "pngsuite"
    assert load_set(folder).shape == (161, 32, 32, 3)
    for path in folder.glob("*.png"):
        if path.name == "s01i3p01.png":  # FFmpeg cannot convert one interlaced row
            continue
        with av.open(str(path)) as container:
            decoded = next(container.decode(video=0))
        deep = decoded.format.name.endswith("be")
        rgba = decoded.to_ndarray(format="rgba64le" if deep else "rgba") / (65535 if deep else 255)
        if path.name == "tbbn0g04.png":  # its tRNS chunk hides white, which FFmpeg misses in 4 bits
            rgba[rgba[..., 0] == 1, 3] = 0
        frame = load_set(path, shape=(*rgba.shape[:2], 3))[0]
        scaled = frame / np.iinfo(frame.dtype).max
        assert_allclose(scaled, rgba[..., :3] * rgba[..., 3:], atol=0.01, err_msg=path.name)


def test_a_large_jpeg_is_close_to_its_full_decoding(tmp_path):
    path = save_image(tmp_path / "x.JPG", stripes(1, 1, side=1700)[0, :1300], quality=90)
    with Image.open(path) as image:
        expected = np.asarray(image.resize((64, 64), Image.Resampling.BOX))
    assert mean_difference(load_set(path)[0], expected) < 2


def test_previews_inside_a_photograph_are_not_frames(tmp_path):
    save_pages(tmp_path / "a/0.jpg", COLOUR[:2], format="MPO")
    save_pages(tmp_path / "a/1.tif", COLOUR[:2], tiffinfo={254: 1})
    assert [len(frames) for frames in load_folder(tmp_path)[0]] == [2]


@pytest.mark.skipif(not hasattr(av.VideoStream, "set_display_rotation"), reason="PyAV is too old")
@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_video_rotation(tmp_path, turns, mirrored):
    path = save_video(tmp_path / "x.mov", COLOUR, "png", "rgb24", turn=(90 * turns, mirrored))
    shown = np.rot90(COLOUR, turns, axes=(1, 2))
    assert_array_equal(load_set(path), shown[:, :, ::-1] if mirrored else shown)


@pytest.mark.parametrize("pixel_format", ["yuv420p", "yuvj420p", "yuv420p10le"])
def test_a_compressed_video_is_close_to_its_frames(tmp_path, pixel_format):
    frames = np.stack([stripes(direction, 4, side=512) for direction in range(3)], axis=3)
    video = load_set(save_video(tmp_path / "x.mp4", frames, "libx264", pixel_format))
    assert mean_difference(video, frames.reshape(4, 64, 8, 64, 8, 3).mean(axis=(2, 4))) < 3


def test_a_video_whose_tags_are_not_utf8(tmp_path):
    path = save_video(tmp_path / "x.avi", GREY)
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"Caf\xe9"))
    assert_array_equal(load_set(path), GREY)


def test_a_long_video_is_kept_smaller(tmp_path, monkeypatch):
    monkeypatch.setattr(sizing, "LONG_VIDEO_FRAMES", 10)
    path = save_video(tmp_path / "x.mkv", stripes(0, 12, side=48))
    assert load_set(path).shape == (12, 32, 32)
    assert load_set(path, step=2).shape == (6, 48, 48)


def test_decoded_frames_are_not_kept(tmp_path):
    frames = np.broadcast_to(stripes(0, 1, side=160), (300, 160, 160))
    path = save_video(tmp_path / "x.mp4", frames, "mpeg4", "yuv420p")
    tracemalloc.start()
    loaded = load_set(path, shape=(64, 64, 3))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # NumPy 2.6 traces an array that grows in place at both its old and its new size.
    assert peak < 3 * loaded.nbytes < frames.size * 3 / 2


@pytest.mark.parametrize("kind", ["pixels", "gradients", "depth"])
def test_features_are_those_of_the_decoded_frames(tmp_path, kind):
    frames = [noise(40 + i, 50, seed=i, dtype=np.uint16) for i in range(3)]
    features = softspan.ImageFeatures(kind)
    (loaded,), _ = load_folder(save_frames(tmp_path / "a", frames).parent, features)
    assert_array_equal(loaded, features.extract(frames), strict=True)


@pytest.mark.parametrize("name", ["x.png", "x.jpg", "x.tif", "x.gif", "x.mp4", "x.npy"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_truncated_file_is_named(tmp_path, name, kept):
    path = save_frames(tmp_path / "a", GREY) / name
    if name == "x.mp4":
        save_video(path, GREY, "mpeg4", "yuv420p")
    elif name == "x.npy":
        np.save(path, GREY)
    else:
        save_image(path, noise(60, 60))
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(ValueError, match=re.escape(f"{path}: cannot be read")):
        load_folder(tmp_path)


@pytest.mark.parametrize("notes", [1, 1500])
def test_a_pngs_notes_do_not_change_its_pixels(tmp_path, notes):
    info = PngInfo()
    for number in range(notes):
        info.add_text(f"note {number}", "text")
    Image.fromarray(noise(9, 12, 3)).save(tmp_path / "x.png", pnginfo=info)
    assert_array_equal(load_set(tmp_path / "x.png"), [noise(9, 12, 3)])


def test_a_truncated_png_says_so(tmp_path):
    path = save_image(tmp_path / "x.png", noise(60, 60))
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(ValueError, match="cut short or damaged"):
        load_set(path)


@pytest.mark.parametrize(
    "array", [np.array([{}, {}]), np.ones((2, 3), complex), np.ones((0, 3)), np.ones((2, 3, 8, 8))]
)
def test_an_array_that_is_no_set_is_named(tmp_path, array):
    np.save(tmp_path / "x.npy", array)
    with pytest.raises(ValueError, match=r"x\.npy: cannot be read"):
        load_set(tmp_path / "x.npy")


def test_a_format_that_needs_more_says_so(tmp_path, monkeypatch):
    (tmp_path / "x.JXL").write_bytes(b"\xff\x0a" + bytes(100))
    with pytest.raises(ValueError, match=r"x\.JXL.*export it as JPEG"):
        load_set(tmp_path)
    path = save_video(tmp_path / "x.mkv", GREY)
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(ImportError, match="pip install av"):
        load_set(path)


def test_an_enormous_image_is_refused_before_decoding(tmp_path):
    (tmp_path / "x.pgm").write_bytes(b"P5 50000 50000 255 ")
    with pytest.raises(ValueError, match=r"x\.pgm.*exceeds limit"):
        load_set(tmp_path)
