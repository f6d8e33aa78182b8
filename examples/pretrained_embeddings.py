"""Recognise sets of pictures by a pretrained network's embeddings, which are plain vectors.

    pip install torch transformers
    python examples/pretrained_embeddings.py photos/

`photos/` holds class/set/frames, with at least two sets in each class. The network is downloaded
from Hugging Face on first use.
"""

import argparse
from collections.abc import Sequence

import numpy as np
import torch
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer
from transformers import AutoModel

import softspan

NETWORK = "facebook/dinov2-small"
BATCH = 32
# The network expects ImageNet's standardisation.
MEAN = torch.tensor([0.485, 0.456, 0.406])
DEVIATION = torch.tensor([0.229, 0.224, 0.225])


@torch.inference_mode()
def embed(sets: Sequence[np.ndarray], side: int) -> list[np.ndarray]:
    """Each set of RGB frames (frames, height, width, 3) as its class tokens (frames, 384)."""
    network = AutoModel.from_pretrained(NETWORK).eval()

    def class_tokens(frames: np.ndarray) -> np.ndarray:
        white = np.iinfo(frames.dtype).max if frames.dtype.kind == "u" else 1
        pixels = (torch.tensor(frames / white, dtype=torch.float32) - MEAN) / DEVIATION
        pixels = torch.nn.functional.interpolate(
            pixels.permute(0, 3, 1, 2), (side, side), mode="bicubic", antialias=True
        )
        return network(pixels).pooler_output.numpy()

    return [
        np.vstack([class_tokens(frames[i : i + BATCH]) for i in range(0, len(frames), BATCH)])
        for frames in sets
    ]


def mean_pooling() -> Pipeline:
    """The usual baseline: the training set whose mean embedding is nearest in angle."""
    return make_pipeline(
        FunctionTransformer(lambda sets: np.array([frames.mean(axis=0) for frames in sets])),
        KNeighborsClassifier(1, metric="cosine"),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder")
    parser.add_argument("--side", type=int, default=224, help="input size, a multiple of 14")
    arguments = parser.parse_args()

    images, labels = softspan.load_folder(arguments.folder, shape=(arguments.side,) * 2 + (3,))
    sets = embed(images, arguments.side)
    folds = RepeatedStratifiedKFold(n_splits=2, n_repeats=10, random_state=0)
    for name, classifier in [("gCMSM", softspan.GCMSM()), ("mean pooling", mean_pooling())]:
        accuracy = cross_val_score(classifier, sets, labels, cv=folds, error_score="raise").mean()
        print(f"{name:13}{accuracy:7.2%}")


if __name__ == "__main__":
    main()
