"""The example names speakers whose voices are pulses through resonances of their own."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.io import wavfile
from scipy.signal import iirpeak, lfilter

pytest.importorskip("librosa")

EXAMPLE = Path(__file__).parent.parent / "examples/speakers.py"
VOICES = {"ada": (220, 850, 2800), "bo": (110, 500, 1500), "cy": (160, 650, 2100)}


def record(path, speaker, seed, rate=16_000, channels=1):
    rng = np.random.default_rng(seed)
    pitch, *formants = VOICES[speaker]
    parts = [np.zeros(rate // 10)]
    for _ in range(5):
        pulses = np.zeros(rate // 6)
        pulses[:: int(rate / pitch / rng.uniform(0.9, 1.1))] = 1
        peaks = [iirpeak(hertz * rng.uniform(0.9, 1.1), 8, fs=rate) for hertz in formants]
        parts.append(sum(lfilter(*peak, pulses) for peak in peaks))
    sound = np.concatenate(parts)
    sound *= rng.uniform(5_000, 25_000) / abs(sound).max()
    path.parent.mkdir(parents=True, exist_ok=True)
    wavfile.write(path, rate, np.column_stack([sound] * channels).astype(np.int16))


def run(*arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", [str(EXAMPLE), *map(str, arguments)])
        runpy.run_path(str(EXAMPLE), run_name="__main__")


@pytest.fixture
def voices(tmp_path):
    for number, speaker in enumerate(VOICES):
        for take in range(5):
            record(tmp_path / f"voices/{speaker}/{take}.wav", speaker, [number, take])
    return tmp_path / "voices"


def test_it_scores_itself_and_names_new_files_of_any_format(voices, tmp_path, capsys):
    record(tmp_path / "one.wav", "bo", 100)
    record(tmp_path / "two.wav", "ada", 101, rate=22_050, channels=2)
    run(voices, tmp_path / "one.wav", tmp_path / "two.wav")
    summary, accuracy, one, two = capsys.readouterr().out.splitlines()
    assert summary == "15 recordings of 3 speakers"
    assert float(accuracy.split()[-1].rstrip("%")) >= 90
    assert one.endswith("one.wav': 'bo'")
    assert two.endswith("two.wav': 'ada'")


def test_a_bad_recording_is_named(voices):
    wavfile.write(voices / "ada/bad.wav", 16_000, np.zeros(8_000, np.int16))
    with pytest.raises(SystemExit, match=r"bad\.wav' is silent"):
        run(voices)
    (voices / "ada/bad.wav").write_text("no sound")
    with pytest.raises(SystemExit, match=r"bad\.wav' cannot be read"):
        run(voices)


def test_a_folder_without_speakers_is_refused(tmp_path, capsys):
    with pytest.raises(SystemExit):
        run(tmp_path)
    assert "needs two speakers" in capsys.readouterr().err
