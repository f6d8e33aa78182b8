import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from sklearn.datasets import load_digits

import softspan
from media_files import noise, save_image, unpack
from softspan import datasets


def test_digit_sets_deal_each_image_once_under_its_own_label():
    sets, labels = datasets.digit_sets(7)
    digits = load_digits()
    target_of = dict(zip(map(bytes, digits.images.astype(np.uint8)), digits.target, strict=True))
    dealt = [bytes(image) for image in np.rint(sets / 255 * 16).astype(np.uint8).reshape(-1, 8, 8)]
    assert sets.shape == (sum(np.bincount(digits.target) // 7), 7, 8, 8)
    assert len(set(dealt)) == len(dealt)
    assert_array_equal([target_of[image] for image in dealt], labels.repeat(7))
    with pytest.raises(ValueError, match="frames"):
        datasets.digit_sets(0)


@pytest.mark.parametrize("folders", [("eth80/car11", "eth80/car2"), ("2/1", "2/2")])
def test_eth80_names_come_from_the_files(tmp_path, folders):
    for folder, name in zip(folders, ("car11", "car2"), strict=True):
        save_image(tmp_path / folder / f"{name}-000-000.png", noise(8, 8))
    objects = datasets.load_eth80(tmp_path, masks=False)
    assert (objects.labels.tolist(), objects.names.tolist()) == (["car"] * 2, ["car2", "car11"])
    save_image(tmp_path / "other/photo.png", noise(8, 8))
    with pytest.raises(ValueError, match=r"photo\.png"):
        datasets.load_eth80(tmp_path)


def test_eth80_original_matches_the_reference_pixels(data_dir, tmp_path):
    folder = unpack(data_dir / "eth80-original-sample.tar.gz", tmp_path)
    (frames,), labels, names = datasets.load_eth80(folder, softspan.ImageFeatures("pixels"))
    reference = np.load(data_dir / "eth80-32.npz")
    (expected,) = reference["images"][reference["objects"] == names[0]]
    assert labels.tolist() == ["cow"]
    assert np.corrcoef(frames.ravel(), expected.ravel())[0, 1] > 0.9999


def test_eth80_has_every_object_and_view(data_dir, tmp_path):
    sets, labels, names = datasets.load_eth80(unpack(data_dir / "eth80-64.tar.gz", tmp_path))
    reference = np.load(data_dir / "eth80-32.npz")
    assert np.shape(sets) == (80, 41, 64, 64, 3)
    assert_array_equal(labels, reference["labels"])
    assert sorted(names) == sorted(reference["objects"])


def test_rgbd(data_dir, tmp_path):
    folder = unpack(data_dir / "rgbd-sample.tar.gz", tmp_path)
    stem = folder / "rgbd-dataset/bowl/bowl_1/bowl_1_1_1"
    depth, mask = (np.asarray(Image.open(f"{stem}_{kind}crop.png")) for kind in ("depth", "mask"))
    features = softspan.ImageFeatures("depth")
    sets, labels, names = datasets.load_rgbd(folder, features)
    assert (labels[2], names[2]) == ("cap", "cap_1")
    assert_array_equal(sets[0][:1], features.extract([depth * mask]))
    assert np.shape(datasets.load_rgbd(folder).sets) == (10, 2, 64, 64, 3)
    assert_array_equal(softspan.load_folder(stem.parents[2], features, masks=True)[0], sets)

    stem.with_name("bowl_1_1_1_maskcrop.png").unlink()
    assert datasets.load_rgbd(folder, depth=True).sets[0].shape == (1, 64, 64)

    trials = datasets.rgbd_trials(folder / "testinstance_ids.txt")
    assert np.shape(trials) == (10, 51)
    assert trials[0][:2] == ["apple_3", "ball_1"]


def test_trial_list(tmp_path):
    path = tmp_path / "trials.txt"
    path.write_bytes(b"\xef\xbb\xbf** trial 1 **\r\ncap_1 \r\n\r\n** trial 2 **\r\nsoda_can_12")
    assert datasets.rgbd_trials(path) == [["cap_1"], ["soda_can_12"]]
    for text, cause in (("cap_1", "line 1"), ("** trial 1 **\n", "trial 1"), ("", "no objects")):
        path.write_text(text)
        with pytest.raises(ValueError, match=cause):
            datasets.rgbd_trials(path)
