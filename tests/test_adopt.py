"""Other programs' ONNX classifiers, against their preprocessing as their authors do it."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from PIL import Image, ImageOps
from scipy.special import softmax
from skimage.exposure import rescale_intensity
from skimage.transform import resize

CLASSES = ["oil", "other", "copepod"]


def write_network(file, shape, gain, last="Identity"):
    """One dense layer, which notices any change to its input."""
    weights = np.random.default_rng(0).normal(0, gain, (np.prod(shape[1:]), 3)).astype(np.float32)
    nodes = [
        helper.make_node("Flatten", ["x"], ["flat"]),
        helper.make_node("MatMul", ["flat", "w"], ["logits"]),
        helper.make_node(last, ["logits"], ["y"]),
    ]
    ports = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, axes)]
        for name, axes in (("x", shape), ("y", [shape[0], 3]))
    ]
    graph = helper.make_graph(nodes, "theirs", *ports, [numpy_helper.from_array(weights, "w")])
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), file
    )
    return weights


@pytest.fixture
def crops(tmp_path):
    random = np.random.default_rng(1)
    (tmp_path / "crops").mkdir()
    for index, size in enumerate([(90, 41), (12, 20), (50, 50)]):
        coarse = Image.fromarray(random.integers(60, 200, (9, 9, 3), np.uint8))
        coarse.resize(size, Image.Resampling.BILINEAR).save(tmp_path / f"crops/{index}.png")
    return sorted((tmp_path / "crops").iterdir())


def as_pyopia(image, white_balance=False):
    pixels = np.asarray(image) / 255
    if white_balance:
        pixels = np.clip(pixels + 0.99 - np.percentile(pixels, 99, axis=(0, 1)), 0, 1)
    return resize(255 * rescale_intensity(pixels), (24, 32), 1, "edge", anti_aliasing=False)


def as_torchvision(image):
    pixels = np.asarray(image.resize((32, 24), Image.Resampling.BILINEAR)) / 255
    return ((pixels - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)).transpose(2, 0, 1)


def as_pysilcam(image):
    return (np.asarray(image.resize((32, 32), Image.Resampling.BICUBIC)) - 195.1776) / 56.1074


def as_ultralytics(image):
    width, height = (24 * side // min(image.size) for side in image.size)
    left, top = round((width - 24) / 2), round((height - 24) / 2)
    scaled = image.resize((width, height), Image.Resampling.BILINEAR)
    return np.asarray(scaled.crop((left, top, left + 24, top + 24))).transpose(2, 0, 1) / 255


# Pillow rounds to whole levels, and fulmar does not.
@pytest.mark.parametrize(
    ("options", "shape", "gain", "last", "prepare", "tolerance"),
    [
        (["pyopia"], [-1, 24, 32, 3], 1e-4, "Identity", as_pyopia, 1e-5),
        (
            ["pyopia", "--white-balance"],
            [2, 24, 32, 3],
            1e-4,
            "Identity",
            lambda image: as_pyopia(image, True),
            1e-5,
        ),
        (["imagenet"], [1, 3, 24, 32], 0.03, "Identity", as_torchvision, 0.01),
        (["pysilcam"], [-1, 32, 32, 3], 0.02, "Softmax", as_pysilcam, 0.01),
        (["ultralytics"], [1, 3, 24, 24], 0.05, "Softmax", as_ultralytics, 0.003),
    ],
)
def test_probabilities_are_the_authors(
    fulmar, crops, tmp_path, options, shape, gain, last, prepare, tolerance
):
    weights = write_network(tmp_path / "theirs.onnx", shape, gain, last)
    (tmp_path / "header.tfl.txt").write_text(",".join(CLASSES) + "\n")
    fulmar.run(
        "adopt", tmp_path / "theirs.onnx", "--out", tmp_path / "m.onnx", "--preset", *options
    )
    rows = fulmar.rows("predict", *crops, "--model", tmp_path / "m.onnx", "--probabilities")
    for row, file in zip(rows, crops, strict=True):
        expected = softmax(prepare(Image.open(file)).ravel() @ weights)
        assert [float(row[f"probability_{c}"]) for c in CLASSES] == pytest.approx(
            expected, abs=tolerance
        )


def test_a_network_of_pyopia_sees_the_bare_box(fulmar, crops, tmp_path):
    write_network(tmp_path / "theirs.onnx", [-1, 24, 32, 3], 1e-4)
    model = tmp_path / "m.onnx"
    fulmar.run(
        "adopt", tmp_path / "theirs.onnx", "--out", model, "--preset=pyopia", "--classes=a,b,c"
    )
    ImageOps.expand(Image.open(crops[0]), 4, "white").save(tmp_path / "with_margin.png")
    rows = fulmar.rows("predict", crops[0], tmp_path / "with_margin.png", "--model", model)
    assert rows[0]["score"] == rows[1]["score"]


def test_what_does_not_fit_is_named(fulmar, crops, tmp_path):
    theirs, out = tmp_path / "theirs.onnx", tmp_path / "m.onnx"
    write_network(theirs, [1, 3, 8, 8], 1)
    assert "fulmar adopt" in fulmar.error("predict", *crops, "--model", theirs)
    adopt = ("adopt", theirs, "--out", out)
    assert "--classes" in fulmar.error(*adopt, status=2)
    assert "gives 3 numbers for an image, and 2" in fulmar.error(*adopt, "--classes", "a,b")
    assert "twice" in fulmar.error(*adopt, "--classes", "a,b,A", status=2)
    assert "3 channels" in fulmar.error(*adopt, "--classes", "a,b,c", "--mean", "1,2")
    (tmp_path / "names.txt").write_bytes(b"\xef\xbb\xbfsea snow\r\nb\r\n\r\nc\r\n")
    fulmar.run(*adopt, "--classes", tmp_path / "names.txt")
    onnx.checker.check_model(out)
    assert (
        "probability_sea snow"
        in fulmar.rows("predict", *crops, "--model", out, "--probabilities")[0]
    )
