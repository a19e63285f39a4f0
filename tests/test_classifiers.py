"""train, predict and evaluate, on drawn shapes and on real crops."""

import shutil
import sys

import numpy as np
import onnx
import pytest
from conftest import ROOT
from PIL import Image, ImageDraw
from results_data import sql
from sklearn import metrics

SHAPES = ("disc", "ring", "rod")


def draw(file, shape, random, ink=(40, 40, 40)):
    image = Image.new("RGB", (60, 60), "white")
    reach = random.uniform(12, 24)
    half_width = reach / 5 if shape == "rod" else reach
    box = (30 - reach, 30 - half_width, 30 + reach, 30 + half_width)
    ImageDraw.Draw(image).ellipse(box, None if shape == "ring" else ink, ink, 3)
    file.parent.mkdir(parents=True, exist_ok=True)
    image.rotate(random.uniform(0, 360), Image.Resampling.BILINEAR, fillcolor="white").save(file)


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shapes")
    random = np.random.default_rng(1)
    for split, count in (("train", 20), ("test", 8)):
        for shape in SHAPES:
            for index in range(count):
                draw(folder / split / shape / f"{index}.png", shape, random)
    return folder


def train(fulmar, data, out, *options, epochs=1):
    settings = ("--method", "compact", "--epochs", epochs, "--threads", 1)
    return fulmar.run("train", data, "--out", out, *settings, *options)


@pytest.fixture(scope="module")
def model(fulmar, shapes, tmp_path_factory):
    file = tmp_path_factory.mktemp("model") / "shapes.onnx"
    train(fulmar, shapes, file, "--task", "classify", "--credit", "Drawn for a test.", epochs=60)
    return file


def test_a_trained_model_is_right_on_new_images(fulmar, shapes, model):
    scores = fulmar.json("evaluate", shapes, "--model", model)
    assert (scores["split"], scores["images"], scores["accuracy"]) == ("test", 24, 1)
    assert scores["accuracy_low"] == pytest.approx(0.862, abs=1e-3)


def test_the_model_is_plain_onnx_that_describes_itself(model):
    onnx.checker.check_model(model, full_check=True)
    metadata = {entry.key: entry.value for entry in onnx.load(model).metadata_props}
    assert metadata["classes"] == '["disc","ring","rod"]'
    assert "images in 3 classes" in metadata["card"]
    assert "Drawn for a test." in metadata["card"]


def test_scoring_on_training_images_is_called_out(fulmar, shapes, model):
    warning = "trained on some of these"
    assert warning in fulmar.run("evaluate", shapes, "--model", model, "--split", "train").stderr
    assert warning not in fulmar.run("evaluate", shapes, "--model", model).stderr


def test_predictions_score_as_their_model_does(fulmar, shapes, model, tmp_path):
    printed = fulmar.run("predict", ".", "--model", model, "--min-score", 1, cwd=shapes).stdout
    assert printed.startswith(
        "file,label,best_label,score,novelty\n./test/disc/0.png,unknown,disc,0."
    )
    table = tmp_path / "predictions.csv"
    written = "predict", ".", "--model", model, "--min-score", 1, "--out", table
    fulmar.run(*written, cwd=shapes)
    assert table.read_text() == printed
    assert "--overwrite" in fulmar.run(*written, cwd=shapes, status=1).stderr
    direct = fulmar.json("evaluate", shapes, "--model", model)
    assert fulmar.json("evaluate", shapes, "--predictions", table)["ece"] == pytest.approx(
        direct["ece"]
    )

    table.write_text("".join(line for line in printed.splitlines(True) if "/rod/" not in line))
    partial = fulmar.json("evaluate", shapes, "--predictions", table)
    assert (partial["without_prediction"], partial["accuracy"]) == (8, pytest.approx(2 / 3))


@pytest.mark.filterwarnings("ignore:y_pred contains")
def test_metrics_equal_scikit_learns(fulmar, tmp_path):
    random = np.random.default_rng(2)
    truth = random.choice(list("abcd"), 300, p=(0.6, 0.3, 0.08, 0.02))
    guess = np.where(random.random(300) < 0.6, truth, random.choice(list("abce"), 300))
    for index, label in enumerate(truth):
        (tmp_path / label).mkdir(exist_ok=True)
        (tmp_path / label / f"{index}.png").touch()
    table = tmp_path / "guesses.csv"
    table.write_text(
        "File;Label\n" + "".join(f"{i}.png;{g.upper()}\n" for i, g in enumerate(guess))
    )
    scores = fulmar.json("evaluate", tmp_path, "--predictions", table, "--by-class")
    assert [scores[key] for key in ("accuracy", "balanced_accuracy", "macro_f1")] == pytest.approx(
        [
            metrics.accuracy_score(truth, guess),
            metrics.balanced_accuracy_score(truth, guess),
            metrics.f1_score(truth, guess, average="macro"),
        ],
        abs=1e-9,
    )
    by_class = metrics.f1_score(truth, guess, average=None)
    assert [row["f1"] for row in scores["rows"]] == pytest.approx(by_class, abs=1e-9)
    assert scores["ece"] is None


def test_untidy_folders_still_give_a_model(fulmar, shapes, tmp_path):
    data = shutil.copytree(shapes / "test", tmp_path / "data")
    (data / "empty").mkdir()
    (data / "rod/cut.png").write_bytes((data / "rod/0.png").read_bytes()[:80])
    (data / "rod/notes.txt").write_text("not an image")
    Image.open(data / "disc/0.png").convert("L").save(data / "disc/0.png")
    draw(data / "lonely/0.png", "ring", np.random.default_rng(1), ink=(200, 0, 0))
    result = train(fulmar, data, tmp_path / "m.onnx")
    assert "cut.png" in result.stderr
    assert "lonely (1)" in result.stderr
    assert "in 4 classes" in result.stderr
    predicted = fulmar.json("predict", data, "--model", tmp_path / "m.onnx")
    assert (len(predicted["rows"]), predicted["unreadable"]) == (25, 1)


def test_a_model_for_another_input_is_named(fulmar, shapes, model, tmp_path):
    def error_with(change):
        changed = onnx.load(model)
        change(changed)
        onnx.save(changed, tmp_path / "other.onnx")
        message = fulmar.error("predict", shapes, "--model", tmp_path / "other.onnx")
        assert "other.onnx: not a classifier" in message
        return message

    def replacing(old, new):
        def change(changed):
            for entry in changed.metadata_props:
                entry.value = entry.value.replace(old, new)

        return change

    assert "takes image of N x 1 x" in error_with(lambda m: m.ClearField("metadata_props"))
    assert "makes image of N x 3 x" in error_with(replacing('"channels":1', '"channels":3'))
    assert '"detect"' in error_with(replacing("classify", "detect"))
    assert "its 2 classes" in error_with(replacing('"disc",', ""))
    assert "none of the classes" in fulmar.error("evaluate", shapes)


def test_a_colour_model_refuses_grey_images(fulmar, shapes, tmp_path):
    random = np.random.default_rng(3)
    for name, ink in (("red", (200, 0, 0)), ("green", (0, 150, 0))):
        for index in range(6):
            draw(tmp_path / name / f"{index}.png", "disc", random, ink)
    train(fulmar, tmp_path, tmp_path / "m.onnx", epochs=40)
    assert fulmar.json("evaluate", tmp_path, "--model", tmp_path / "m.onnx")["accuracy"] == 1
    assert "learnt from colour" in fulmar.error("predict", shapes, "--model", tmp_path / "m.onnx")


def test_a_dataset_is_learnt_from_and_labelled(fulmar, shapes, model, tmp_path):
    dataset = tmp_path / "d.fulmar"
    fulmar.run("import", shapes / "test", "--out", dataset)
    assert "in 3 classes" in train(fulmar, dataset, tmp_path / "m.onnx").stderr
    assert fulmar.json("evaluate", dataset, "--model", model)["accuracy"] == 1
    assert fulmar.json("predict", dataset)["classified"] == 24
    assert fulmar.json("predict", dataset, "--model", model)["classified"] == 24
    agreeing = sql(
        dataset,
        "SELECT count(*) FROM objects o JOIN labels l ON l.object_id = o.id JOIN predictions p "
        "ON (p.object_id, p.model_id, p.taxon_id) = (o.id, o.model_id, l.taxon_id)",
    )
    assert agreeing == [(24,)]


def test_the_bundled_model_names_real_crops(fulmar, data):
    sys.path.append(str(ROOT / "models"))
    from recipe import group_of

    rows = fulmar.rows("predict", data("ndsb/val"))
    right = [row["best_label"] == group_of(row["file"].split("/")[-2]) for row in rows]
    assert np.mean(right) > 0.85
    assert (ROOT / "models/bundled.onnx").stat().st_size <= 3_000_000
