"""Videos that are damaged, oddly stamped, HDR, or no videos at all."""

import re

import av
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from commands import SMALL, run, run_json, write_classes
from media_files import encoded_sound, mean_difference, noise, picture, save_video, stripes
from softspan import load_set
from softspan.loading.timestamps import playing_times

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

FRAMES = np.stack([picture(view // 3, view) for view in range(100)])
CONTAINERS = ["mp4", "mov", "mkv", "flv", "avi", "ts"]


def save_h264(path, frames=FRAMES, **options):
    muxing = {"movflags": "faststart"} if path.suffix in (".mp4", ".mov") else None
    return save_video(path, frames, "libx264", "yuv420p", 25, muxing=muxing, g="10", **options)


def read_and_lost(path, **options):
    with pytest.warns(UserWarning, match=re.escape(f"{path}: is cut short or damaged")) as said:
        frames = load_set(path, **options)
    lost = re.search(r"about (\d+) of", str(said[0].message))
    return frames, int(lost[1]) if lost else None


@pytest.mark.parametrize("n_jobs", [1, 4])
@pytest.mark.parametrize("suffix", CONTAINERS)
def test_a_video_that_stops_short(tmp_path, suffix, n_jobs):
    path = save_h264(tmp_path / f"x.{suffix}")
    whole, content = load_set(path), path.read_bytes()
    path.write_bytes(content[: len(content) * 7 // 10 | 1])
    frames, lost = read_and_lost(path, n_jobs=n_jobs)
    assert 60 < len(frames) < 80
    assert_array_equal(frames[:60], whole[:60])
    if suffix != "ts":  # which does not say how long it was
        assert len(frames) + lost == pytest.approx(100, abs=4)


@pytest.mark.parametrize("filling", ["zeros", "noise"])
@pytest.mark.parametrize("suffix", [*CONTAINERS, "mpg"])
def test_a_video_is_read_past_a_damaged_stretch(tmp_path, suffix, filling):
    path = tmp_path / f"x.{suffix}"
    save_video(path, FRAMES, "mpeg2video", "yuv420p", 25) if suffix == "mpg" else save_h264(path)
    whole, content = load_set(path), bytearray(path.read_bytes())
    tenth = len(content) // 10
    content[4 * tenth : 5 * tenth] = bytes(tenth) if filling == "zeros" else noise(tenth).tobytes()
    path.write_bytes(content)
    frames, lost = read_and_lost(path)
    assert 70 < len(frames) < 100
    assert len(frames) + lost == pytest.approx(100, abs=4)
    assert_array_equal(frames[-20:], whole[-20:])


@pytest.mark.parametrize("suffix", CONTAINERS)
def test_pauses_and_a_longer_sound_track_are_no_damage(tmp_path, suffix):
    stamps = [*range(30), *range(70, 99), 140]
    path = save_h264(tmp_path / f"x.{suffix}", FRAMES[:60], stamps=stamps, sound=8)
    assert len(load_set(path)) == 60


@pytest.mark.parametrize(("suffix", "codec"), [("mpg", "mpeg1video"), ("flv", "flv")])
def test_containers_that_announce_no_tracks(tmp_path, suffix, codec):
    path = save_video(tmp_path / f"x.{suffix}", FRAMES[:10], codec, "yuv420p", 25, qmax="2")
    assert mean_difference(load_set(path), FRAMES[:10]) < 10


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_opens_no_other_file(tmp_path, playlist):
    save_h264(tmp_path / "other.ts", FRAMES[:10])
    (tmp_path / "x.mp4").write_text(playlist)
    with pytest.raises(ValueError, match=r"x\.mp4.*playlist"):
        load_set(tmp_path / "x.mp4")


@pytest.mark.parametrize("filmed", [False, True])
def test_cover_art_is_no_video(tmp_path, filmed):
    path = tmp_path / "x.mp4"
    with av.open(str(path), "w") as container:
        packets = encoded_sound(container, 1)
        tracks = [("mjpeg", "yuvj420p", 1), ("mpeg4", "yuv420p", 5)][: 1 + filmed]
        for codec, layout, count in tracks:
            stream = container.add_stream(codec, rate=25, width=64, height=64, pix_fmt=layout)
            for frame in FRAMES[:count]:
                packets += stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24"))
            packets += stream.encode()
        container.streams.video[0].disposition = av.stream.Disposition.attached_pic.value
        container.mux(packets)
    if filmed:
        assert len(load_set(path)) == 5
    else:
        with pytest.raises(ValueError, match="sound file"):
            load_set(path)


def test_a_codec_without_a_decoder_says_so(tmp_path):
    path = save_video(tmp_path / "x.avi", FRAMES[:3])
    path.write_bytes(path.read_bytes().replace(b"FFV1", b"QQQQ"))
    with pytest.raises(ValueError, match="no decoder for its video codec"):
        load_set(path)


def test_sixteen_bit_colour_video_keeps_every_bit(tmp_path):
    frames = noise(3, 12, 16, 3, dtype=np.uint16) >> 6
    path = save_video(tmp_path / "x.mov", frames, "png", "rgb48be")
    assert_array_equal(load_set(path), frames, strict=True)


def hdr_signal(ordinary, transfer):
    """BT.2408's display-referred mapping, with white at 203 nits."""
    to_2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    nits = 203 * (ordinary / 255) ** 2.4 @ np.transpose(to_2020)
    if transfer == "smpte2084":
        y = (nits / 10_000) ** 0.1593017578125
        return ((0.8359375 + 18.8515625 * y) / (1 + 18.6875 * y)) ** 78.84375
    luminance = nits @ [0.2627, 0.678, 0.0593] / 1000
    scene = nits / 1000 / luminance[..., None] ** (0.2 / 1.2)
    upper = 0.17883277 * np.log((12 * scene - 0.28466892).clip(min=1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper)


@pytest.mark.parametrize("transfer", ["smpte2084", "arib-std-b67"])
def test_hdr_video_looks_like_ordinary_video(tmp_path, transfer):
    ordinary = FRAMES[0].clip(10, 225)
    signal = hdr_signal(ordinary, transfer)
    luma = signal @ [0.2627, 0.678, 0.0593]
    blue, red = (signal[..., 2] - luma) / 1.8814, (signal[..., 0] - luma) / 1.4746
    frame = av.VideoFrame(64, 64, "yuv444p10le")
    for plane, values in zip(
        frame.planes, (64 + 876 * luma, 512 + 896 * blue, 512 + 896 * red), strict=True
    ):
        plane.update(np.rint(values).astype("<u2").tobytes())
    tags = {"x264-params": f"transfer={transfer}:colorprim=bt2020:colormatrix=bt2020nc", "qp": "0"}
    with av.open(str(tmp_path / "x.mp4"), "w") as container:
        stream = container.add_stream("libx264", 25, tags, width=64, height=64)
        stream.codec_context.pix_fmt = "yuv444p10le"
        container.mux(stream.encode(frame) + stream.encode())
    assert mean_difference(load_set(tmp_path)[0], ordinary) < 2


@pytest.mark.parametrize(
    ("stamps", "times"),
    [
        ([5, 8, 6, 7, 9], [0, 1, 2, 3, 4]),
        ([0, 1, 2, 0, 1], [0, 1, 2, 3, 4]),
        ([0, 5, 10, 15, 20, 1, 2], [0, 5, 10, 15, 20, 21, 22]),
        ([None] * 3, [0, 1, 2]),
        ([7, None, 9, 15], [0, 1, 2, 8]),
        ([3, 3, 3], [0, 1, 2]),
        ([0, 1, 5000, 5001], [0, 1, 2, 3]),
    ],
)
def test_times_rise_whatever_the_stamps(stamps, times):
    assert_allclose(playing_times(stamps, 1, may_jump=True), times)


@pytest.mark.parametrize("step", [1, 5])
@pytest.mark.parametrize("name", ["reordered.avi", "unstamped.h264", "restarted.ts"])
def test_a_timeline_of_oddly_stamped_video(tmp_path, name, step):
    run("fit", write_classes(tmp_path / "photos", [0]), "-o", tmp_path / "model", *SMALL)
    path = tmp_path / name
    halves = [np.repeat(stripes(direction, 10), 5, axis=0) for direction in (0, 4)]
    if name == "restarted.ts":
        path.write_bytes(b"".join(save_h264(path, half).read_bytes() for half in halves))
    else:
        save_h264(path, np.concatenate(halves), bf="3")
    (answer,) = run_json("predict", tmp_path / "model", path, "--timeline", "--step", step)
    spans = [(span["start"], span["end"], span["label"]) for span in answer["timeline"]]
    assert spans == [(0, 2, "upright"), (2, 4, "flat")]
