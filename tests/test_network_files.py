"""From a hub name, a folder or an ONNX file to ONNX bytes."""

import json
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file, save_file
from scipy.special import erf, softmax

from softspan import networks
from softspan.networks import DEFAULT, NetworkUnavailable, cache, dinov2, hub, onnx_bytes
from softspan.networks.checkpoint import read_checkpoint
from support import lengthen

WIDTH, HEADS, LAYERS, GRID = 32, 4, 2, 5
CONFIG = {
    "model_type": "dinov2",
    "hidden_size": WIDTH,
    "num_attention_heads": HEADS,
    "num_hidden_layers": LAYERS,
    "mlp_ratio": 2,
    "patch_size": 14,
    "image_size": 14 * GRID,
}
real = pytest.mark.skipif(
    os.environ.get("SOFTSPAN_NETWORK") != "1", reason="SOFTSPAN_NETWORK is not 1"
)


def random_weights():
    rng = np.random.default_rng(0)
    weights = {
        "embeddings.cls_token": rng.normal(size=(1, 1, WIDTH)),
        "embeddings.position_embeddings": rng.normal(size=(1, 1 + GRID**2, WIDTH)),
    }

    def add(name, rows, *rest):
        spread = np.prod(rest) ** -0.5 if rest else 0.2
        weights[f"{name}.weight"] = rng.normal(0 if rest else 1, spread, (rows, *rest))
        weights[f"{name}.bias"] = rng.normal(0, 0.3, rows)

    add("embeddings.patch_embeddings.projection", WIDTH, 3, 14, 14)
    add("layernorm", WIDTH)
    for layer in (f"encoder.layer.{i}" for i in range(LAYERS)):
        for part in ("attention.query", "attention.key", "attention.value", "output.dense"):
            add(f"{layer}.attention.{part}", WIDTH, WIDTH)
        add(f"{layer}.mlp.fc1", 2 * WIDTH, WIDTH)
        add(f"{layer}.mlp.fc2", WIDTH, 2 * WIDTH)
        for i in (1, 2):
            add(f"{layer}.norm{i}", WIDTH)
            # One channel is switched off, so that a row of weights has no scale.
            weights[f"{layer}.layer_scale{i}.lambda1"] = np.r_[0, rng.uniform(-1, 1, WIDTH - 1)]
    return {name: value.astype(np.float32) for name, value in weights.items()}


def reference_positions(weights, side):
    """ONNX Runtime's own cubic Resize is specified as PyTorch's."""
    table = weights["embeddings.position_embeddings"][0]
    resize = helper.make_node("Resize", ["x", "", "", "w"], ["y"], mode="cubic")
    model = small_model(resize, np.array([1, WIDTH, side, side]))
    grid = run(model.SerializeToString(), table[1:].T.reshape(1, WIDTH, GRID, GRID))
    return np.vstack([table[:1], grid.reshape(WIDTH, -1).T])


def reference(weights, pixels):
    def dense(name, x):
        weight = weights[f"{name}.weight"]
        return x @ weight.reshape(len(weight), -1).T + weights.get(f"{name}.bias", 0)

    def norm(name, x):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-6)
        return x * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    starts = range(0, pixels.shape[-1], 14)
    x = np.array([pixels[0, :, i : i + 14, j : j + 14].ravel() for i in starts for j in starts])
    x = dense("embeddings.patch_embeddings.projection", x.astype(float))
    x = np.vstack([weights["embeddings.cls_token"][0], x])
    x += reference_positions(weights, len(starts))
    for layer in (f"encoder.layer.{i}" for i in range(LAYERS)):
        y = norm(f"{layer}.norm1", x)
        parts = [
            np.hsplit(dense(f"{layer}.attention.attention.{part}", y), HEADS)
            for part in ("query", "key", "value")
        ]
        heads = zip(*parts, strict=True)
        y = np.hstack([softmax(q @ k.T / np.sqrt(WIDTH / HEADS), axis=1) @ v for q, k, v in heads])
        x += dense(f"{layer}.attention.output.dense", y) * weights[f"{layer}.layer_scale1.lambda1"]
        y = dense(f"{layer}.mlp.fc1", norm(f"{layer}.norm2", x))
        y *= (1 + erf(y / np.sqrt(2))) / 2
        x += dense(f"{layer}.mlp.fc2", y) * weights[f"{layer}.layer_scale2.lambda1"]
    return norm("layernorm", x)[None]


def small_model(node, constant):
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in "xy")
    graph = helper.make_graph([node], "small", [x], [y], [numpy_helper.from_array(constant, "w")])
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


def run(model, x):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    (output,) = session.run(None, {session.get_inputs()[0].name: x})
    return output


def noise(size):
    return np.random.default_rng(1).normal(size=(1, 3, size, size)).astype(np.float32)


def cosines(a, b):
    return (a * b).sum(-1) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1)


def python(code, **environment):
    command = [sys.executable, "-c", f"from softspan.networks import *\n{code}"]
    done = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def configure(folder, **changes):
    (folder / "config.json").write_text(json.dumps(CONFIG | changes))


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SOFTSPAN_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "tiny"
    path.mkdir()
    configure(path)
    save_file(random_weights(), path / "model.safetensors")
    return path


@pytest.fixture
def fake_hub(folder, monkeypatch):
    """Serves the tiny model under any name, and records the downloads."""
    state = SimpleNamespace(downloads=[], kept={})

    def download(name, filename, force_download):
        state.downloads.append((filename, force_download))
        return str(folder / filename)

    monkeypatch.setattr(hub, "hf_hub_download", download)
    monkeypatch.setattr(hub, "get_hf_file_metadata", lambda url: None)
    monkeypatch.setattr(hub, "try_to_load_from_cache", lambda name, file: state.kept.get(file))
    digest = sha256((folder / "model.safetensors").read_bytes()).hexdigest()
    monkeypatch.setitem(hub.WEIGHTS_SHA256, DEFAULT, digest)
    return state


class TestConversion:
    @pytest.mark.parametrize("size", [14, 42, 70, 112])
    def test_it_matches_a_float_forward_pass(self, folder, size):
        found = run(onnx_bytes(folder, size), noise(size))
        assert (found.shape, found.dtype) == ((1, 1 + (size // 14) ** 2, WIDTH), np.float32)
        expected = reference(random_weights(), noise(size))
        assert np.linalg.norm(found - expected) < 0.025 * np.linalg.norm(expected)
        assert cosines(found, expected).min() > 0.999

    @pytest.mark.parametrize("side", [1, 3, GRID, 8])
    def test_positions_are_bicubic(self, folder, side):
        model = read_checkpoint(folder / "config.json", folder / "model.safetensors")
        expected = reference_positions(random_weights(), side)
        np.testing.assert_allclose(dinov2.positions(model, side), expected, atol=2e-5)

    def test_a_fine_tuned_model_in_half_precision_without_qkv_biases(self, folder):
        absent = ("query.bias", "key.bias", "value.bias")
        weights = {k: v for k, v in random_weights().items() if not k.endswith(absent)}
        halves = {f"dinov2.{name}": value.astype(np.float16) for name, value in weights.items()}
        save_file(halves, folder / "model.safetensors")
        configure(folder, qkv_bias=False)
        found = run(onnx_bytes(folder, 42), noise(42))
        assert cosines(found, reference(weights, noise(42))).min() > 0.999

    def test_no_pair_of_products_overflows_16_bits(self, folder):
        constants = onnx.load_from_string(onnx_bytes(folder)).graph.initializer
        weights = [numpy_helper.to_array(c) for c in constants if c.data_type == TensorProto.INT8]
        assert len(weights) == 1 + 4 * LAYERS
        assert 2 * 255 * max(np.abs(w.astype(int)).max() for w in weights) < 2**15

    def test_frames_cannot_share_a_batch(self, folder):
        with pytest.raises(Exception, match="invalid dimensions"):
            run(onnx_bytes(folder, 28), noise(28).repeat(2, axis=0))

    def test_another_process_gives_the_same_bytes(self, folder):
        code = f"import hashlib; print(hashlib.sha256(onnx_bytes({str(folder)!r})).hexdigest())"
        assert python(code) == sha256(onnx_bytes(folder)).hexdigest()

    @pytest.mark.parametrize("size", [0, -14, 100, 28.0, None])
    def test_a_bad_size(self, folder, size):
        with pytest.raises(ValueError, match="size must be"):
            onnx_bytes(folder, size)

    @pytest.mark.parametrize(
        ("change", "cause"),
        [
            ({"model_type": "vit"}, "model_type is 'vit'"),
            ({"use_swiglu_ffn": True}, "use_swiglu_ffn"),
            ({"num_attention_heads": 5}, "do not divide"),
            ({"patch_size": None}, "patch_size must be"),
            ({"num_hidden_layers": 3}, "no tensor encoder.layer.2"),
            ({"hidden_size": 64}, "config.json implies"),
        ],
    )
    def test_a_config_that_does_not_suit(self, folder, change, cause):
        configure(folder, **change)
        with pytest.raises(ValueError, match=cause):
            onnx_bytes(folder)

    @pytest.mark.parametrize("file", ["config.json", "model.safetensors"])
    def test_a_damaged_or_missing_file(self, folder, file):
        (folder / file).write_bytes((folder / file).read_bytes()[:-9])
        with pytest.raises(ValueError, match=file):
            onnx_bytes(folder)
        (folder / file).unlink()
        with pytest.raises(FileNotFoundError, match=f"has no {file}"):
            onnx_bytes(folder)

    def test_weights_that_are_not_finite(self, folder):
        weights = load_file(folder / "model.safetensors")
        weights["layernorm.bias"] = np.full(WIDTH, np.nan, np.float32)
        save_file(weights, folder / "new")
        (folder / "new").replace(folder / "model.safetensors")
        with pytest.raises(ValueError, match="NaN or infinity in layernorm"):
            onnx_bytes(folder)


class TestHubAndCache:
    def test_a_model_is_fetched_once(self, folder, fake_hub):
        assert onnx_bytes(DEFAULT) == onnx_bytes(DEFAULT) == onnx_bytes(folder)
        assert fake_hub.downloads == [("config.json", False), ("model.safetensors", False)]

    def test_name_size_and_converter_each_have_their_entry(self, fake_hub, monkeypatch):
        assert onnx_bytes(DEFAULT, 28) != onnx_bytes(DEFAULT, 42)
        onnx_bytes("someone/else", 28)
        monkeypatch.setattr(networks, "CONVERTER_VERSION", 0)
        onnx_bytes(DEFAULT, 28)
        assert len(list(cache.folder().iterdir())) == 4

    def test_a_warm_cache_imports_no_heavy_library(self, fake_hub):
        model = onnx_bytes(DEFAULT)
        heavy = {"onnx", "onnxruntime", "huggingface_hub", "safetensors", "numpy"}
        code = f"import sys; print(len(onnx_bytes()), {heavy} & set(sys.modules))"
        assert python(code, HF_HUB_OFFLINE="1") == f"{len(model)} set()"

    @pytest.mark.parametrize(
        "damage", [lambda b: b"", lambda b: b[:-1], lambda b: b[:999] + bytes(99) + b[1098:]]
    )
    def test_a_damaged_entry_is_remade(self, fake_hub, damage):
        model = onnx_bytes(DEFAULT)
        (entry,) = cache.folder().iterdir()
        whole = entry.read_bytes()
        entry.write_bytes(damage(whole))
        assert onnx_bytes(DEFAULT) == model
        assert entry.read_bytes() == whole

    def test_rival_writers_leave_one_whole_entry(self):
        model = bytes(range(256)) * 4096
        code = "from softspan.networks import cache\nmodel = bytes(range(256)) * 4096\n"
        code += "for _ in range(50): cache.write('key', model); assert cache.read('key') == model"
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(python, [code, code]))
        assert [entry.name for entry in cache.folder().iterdir()] == ["key"]
        assert cache.read("key") == model

    def test_an_unwritable_cache_only_warns(self, folder, fake_hub, monkeypatch):
        monkeypatch.setenv("SOFTSPAN_CACHE", str(folder / "config.json"))
        with pytest.warns(UserWarning, match="SOFTSPAN_CACHE"):
            assert onnx_bytes(DEFAULT) == onnx_bytes(folder)

    def test_a_bad_hash_is_refused(self, fake_hub, monkeypatch):
        monkeypatch.setitem(hub.WEIGHTS_SHA256, DEFAULT, "0" * 64)
        with pytest.raises(NetworkUnavailable, match="SHA-256"):
            onnx_bytes(DEFAULT)
        assert not cache.folder().exists()

    def test_the_hub_clients_copy_is_used_unless_it_is_damaged(self, folder, fake_hub, tmp_path):
        shutil.copytree(folder, tmp_path / "kept")
        fake_hub.kept = {path.name: str(path) for path in (tmp_path / "kept").iterdir()}
        onnx_bytes(DEFAULT, 28)
        assert fake_hub.downloads == []
        Path(fake_hub.kept["model.safetensors"]).write_bytes(b"damaged")
        assert onnx_bytes(DEFAULT, 42) == onnx_bytes(folder, 42)
        assert fake_hub.downloads == [("model.safetensors", True)]

    def test_a_failed_download_has_a_one_line_cause(self, fake_hub, monkeypatch):
        def fail(*args, **options):
            raise RuntimeError("connection lost\n\nand a page of advice")

        monkeypatch.setattr(hub, "hf_hub_download", fail)
        with pytest.raises(NetworkUnavailable, match=rf"{DEFAULT}: connection lost\Z"):
            onnx_bytes(DEFAULT)

    @pytest.mark.parametrize(("status", "offline"), [(403, "0"), (503, "0"), (200, "1")])
    def test_the_real_client_gives_up_at_once(self, tmp_path, status, offline):
        requests = []

        class Handler(BaseHTTPRequestHandler):
            def do_HEAD(self):
                requests.append(self.path)
                self.send_error(status)

        with HTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                message = python(
                    "try: onnx_bytes()\nexcept NetworkUnavailable as error: print(error)",
                    HF_ENDPOINT=f"http://127.0.0.1:{server.server_port}",
                    HF_HUB_CACHE=str(tmp_path / "hub"),
                    HF_HUB_DISABLE_IMPLICIT_TOKEN="1",
                    HF_HUB_DISABLE_TELEMETRY="1",
                    HF_HUB_ETAG_TIMEOUT="10",  # the default, whatever the machine has set
                    HF_HUB_OFFLINE=offline,
                    no_proxy="127.0.0.1",
                )
            finally:
                server.shutdown()
        assert ("offline" if offline == "1" else str(status)) in message
        assert "\n" not in message
        assert len(requests) == (0 if offline == "1" else 1)

    @pytest.mark.parametrize("source", ["nowhere", "./a/b", "a/b/c", "a/b.onnx", Path("a/b")])
    def test_a_missing_path_is_not_sought_on_the_hub(self, fake_hub, source):
        with pytest.raises(FileNotFoundError):
            onnx_bytes(source)
        assert fake_hub.downloads == []


class TestOwnFile:
    WEIGHT = np.arange(1024, dtype=np.float32)

    def save(self, path, **options):
        model = small_model(helper.make_node("Add", ["x", "w"], ["y"]), self.WEIGHT)
        onnx.save(model, path, **options)
        return path

    @pytest.fixture
    def split(self, tmp_path):
        return self.save(tmp_path / "own.onnx", save_as_external_data=True, location="own.data")

    def relocate(self, path, **entries):
        model = onnx.load(path, load_external_data=False)
        for entry in model.graph.initializer[0].external_data:
            entry.value = str(entries.get(entry.key, entry.value))
        path.write_bytes(model.SerializeToString())

    def test_a_whole_file_is_unchanged(self, tmp_path):
        path = self.save(tmp_path / "own.onnx")
        assert onnx_bytes(path) == onnx_bytes(str(path)) == path.read_bytes()

    def test_external_data_is_folded_in(self, split):
        model = onnx_bytes(split)
        split.with_suffix(".data").unlink()
        assert b"own.data" not in model
        np.testing.assert_array_equal(run(model, self.WEIGHT), 2 * self.WEIGHT)

    def test_external_data_of_a_sparse_tensor_is_folded_in(self, split):
        model = onnx.load(split, load_external_data=False)
        indices = numpy_helper.from_array(np.arange(1024), "indices")
        sparse = helper.make_sparse_tensor(model.graph.initializer.pop(), indices, [1024])
        model.graph.sparse_initializer.append(sparse)
        split.write_bytes(model.SerializeToString())
        np.testing.assert_array_equal(run(onnx_bytes(split), self.WEIGHT), 2 * self.WEIGHT)

    def test_short_or_missing_external_data(self, split):
        os.truncate(split.with_suffix(".data"), 100)
        with pytest.raises(ValueError, match=r"own\.data, which is cut short"):
            onnx_bytes(split)
        split.with_suffix(".data").unlink()
        with pytest.raises(FileNotFoundError, match=r"own\.data"):
            onnx_bytes(split)

    def test_external_data_outside_the_models_folder(self, split, tmp_path):
        (tmp_path / "inner").mkdir()
        path = split.rename(tmp_path / "inner" / "own.onnx")
        self.relocate(path, location="../own.data")
        with pytest.raises(ValueError, match="unusable external data"):
            onnx_bytes(path)

    @pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:999], lambda b: b"<html>"])
    def test_a_damaged_file(self, tmp_path, damage):
        path = self.save(tmp_path / "own.onnx")
        path.write_bytes(damage(path.read_bytes()))
        with pytest.raises(ValueError, match="damaged"):
            onnx_bytes(path)

    @pytest.mark.parametrize("suffix", [".onnx", ".data"])
    def test_over_two_gigabytes(self, split, suffix):
        self.relocate(split, length=2**31)
        lengthen(split.with_suffix(suffix), 2**31)
        with pytest.raises(ValueError, match="limit is 2 GB"):
            onnx_bytes(split)
        split.with_suffix(suffix).unlink()


@real
class TestRealModel:
    def test_it_is_fetched_and_runs(self):
        model = onnx_bytes(DEFAULT)
        # The same on every machine. If the graph is meant to change, raise the version too.
        digest = sha256(model).hexdigest()[:16]
        assert (networks.CONVERTER_VERSION, digest) == (1, "bb428cdaf56b9e39")
        found = run(model, noise(224))
        assert found.shape == (1, 257, 384)
        assert np.isfinite(found).all()

    @pytest.mark.parametrize("size", [112, 224])
    def test_it_matches_transformers(self, size):
        torch = pytest.importorskip("torch")
        transformers = pytest.importorskip("transformers")
        from PIL import Image
        from sklearn.datasets import load_sample_images

        original = transformers.AutoModel.from_pretrained(DEFAULT).eval()
        model = onnx_bytes(DEFAULT, size)
        for photo in load_sample_images().images:
            pixels = np.asarray(Image.fromarray(photo).resize((size, size))) / 255
            pixels = (pixels - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
            pixels = pixels.transpose(2, 0, 1)[None].astype(np.float32)
            with torch.no_grad():
                expected = original(torch.from_numpy(pixels)).last_hidden_state.numpy()
            similarity = cosines(run(model, pixels), expected)[0]
            assert similarity[0] > 0.98
            assert similarity[1:].mean() > 0.98

        # Rounding to 8 bits would hide a slightly different interpolation.
        found = dinov2.positions(read_checkpoint(*hub.fetch(DEFAULT)), size // 14)
        with torch.no_grad():
            table = original.embeddings.interpolate_pos_encoding(
                torch.zeros(1, *found.shape), size, size
            )
        np.testing.assert_allclose(found, table[0].numpy(), atol=1e-5)
