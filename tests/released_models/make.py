"""Writes a small model of each method, with its expected scores, for a new format version.

    PYTHONPATH=tests python tests/released_models/make.py FOLDER

A version's folder is never rewritten once released: later releases must go on opening it.
"""

import json
import sys
from pathlib import Path

import numpy as np

import softspan
from tiny_network import colour_network

MODELS = {
    **{name: kind() for name, kind in softspan.METHODS.items()},
    "gcmsm-rbf": softspan.GCMSM(kernel="rbf", n_landmarks=16),
    "gmsm-poly": softspan.GMSM(kernel="poly", n_landmarks=16, n_neighbors=3),
    "auto-lags": softspan.Auto(lags=1, class_weight={"cup": 2}),
    "gcmsm-scaled": softspan.GCMSM(m=2, standardize="scale", normalize=True, whiten=True),
    "pss-map": softspan.PSS(rule="map"),
    "gmsm-pixels": softspan.GMSM(features=softspan.ImageFeatures("pixels", 3)),
    "gmsm-depth": softspan.GMSM(features=softspan.ImageFeatures("depth", 3)),
    "msm-gradients": softspan.MSM(m=1, features=softspan.ImageFeatures("gradients", 8)),
}


def main(folder):
    rng = np.random.default_rng(0)
    looks = rng.uniform(40, 200, (4, 1, 4, 6))  # the last is a stranger
    sets = (looks[np.arange(20) % 4] + rng.normal(0, 10, (20, 4, 4, 6))).astype(np.uint8)
    labels = np.array(["apple", "cup", "犬", "stranger"] * 5)
    queries, expected = sets[16:], {}
    folder.mkdir()
    network = softspan.Network(colour_network(folder / "network.onnx", side=16))
    several = [network, softspan.ImageFeatures("pixels", 3)]
    with_network = {"auto-network": softspan.Auto(network), "auto-several": softspan.Auto(several)}
    for name, model in (MODELS | with_network).items():
        train = [0, 1, 2] if "gradients" in name else [0, 1, 2, 4, 5, 6]
        background = [sets[0, :1] // 4] if name in with_network else None
        model.fit(sets[train], labels[train], [f"clip {i}" for i in train], background=background)
        model.calibrate(sets[7:16], labels[7:16], 0.25)
        model.save(folder / f"{name}.softspan")
        expected[name] = {
            "similarity": model.similarity(queries).round(7).tolist(),
            "probabilities": model.predict_proba(queries).round(7).tolist(),
            "labels": [model.classify(frames).label for frames in queries],
        }
    (folder / "network.onnx").unlink()
    (folder / "expected.json").write_text(
        json.dumps({"queries": queries.tolist(), "models": expected}) + "\n"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
