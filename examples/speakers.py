"""Identify speakers from WAV files. Needs librosa.

    python examples/speakers.py FOLDER [NEW.wav ...]

FOLDER holds one folder of recordings for each speaker, as in FOLDER/ada/1.wav. A recording is a
set, and its frames are the MFCCs of 25 ms windows.
"""

import argparse
from collections import Counter
from pathlib import Path

import librosa
import numpy as np
import soundfile
from sklearn.model_selection import StratifiedKFold, cross_val_score

import softspan

RATE = 16_000
WINDOW, HOP = 400, 160  # 25 ms, every 10 ms
SILENCE_DB = 35  # below the loudest window
MOST_FOLDS = 5


def voice_frames(path: Path) -> np.ndarray:
    try:
        channels, rate = soundfile.read(path, dtype="float32", always_2d=True)
    except soundfile.SoundFileError as error:
        raise SystemExit(f"{str(path)!r} cannot be read as sound: {error}") from None
    if len(channels) < WINDOW * rate / RATE or not channels.any():
        raise SystemExit(f"{str(path)!r} is silent or too short")
    sound = librosa.resample(channels.mean(axis=1), orig_sr=rate, target_sr=RATE)
    mfcc = librosa.feature.mfcc(y=sound, sr=RATE, n_fft=WINDOW, hop_length=HOP, n_mels=40)
    loudness = librosa.feature.rms(y=sound, frame_length=WINDOW, hop_length=HOP)[0]
    spoken = librosa.amplitude_to_db(loudness, ref=np.max) > -SILENCE_DB
    # Pauses tell of the room, and the first coefficient of the distance to the microphone.
    return mfcc[1:, spoken].T


def recordings(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*/*.[wW][aA][vV]") if not path.name.startswith("."))


def main() -> None:
    parser = argparse.ArgumentParser(description="Identify speakers from WAV files.")
    parser.add_argument("folder", type=Path, help="recordings, as FOLDER/SPEAKER/*.wav")
    parser.add_argument("new", type=Path, nargs="*", help="recordings whose speaker to name")
    arguments = parser.parse_args()

    paths = recordings(arguments.folder)
    speakers = [path.parent.name for path in paths]
    counts = Counter(speakers)
    if len(counts) < 2 or min(counts.values()) < 2:
        parser.error(f"needs two speakers or more, with two WAV files each; found {dict(counts)}")
    sets = [voice_frames(path) for path in paths]

    folds = StratifiedKFold(min(MOST_FOLDS, *counts.values()), shuffle=True, random_state=0)
    accuracy = cross_val_score(softspan.Auto(), sets, speakers, cv=folds).mean()
    print(f"{len(sets)} recordings of {len(counts)} speakers")
    print(f"cross-validated accuracy: {accuracy:.1%}")

    model = softspan.Auto().fit(sets, speakers)
    for path in arguments.new:
        print(f"{str(path)!r}: {model.classify(voice_frames(path)).label!r}")


if __name__ == "__main__":
    main()
