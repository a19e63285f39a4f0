"""Detectors, segmenters, keypoint models and regressors, trained for seconds on drawn scenes."""

import csv
import json

import numpy as np
import onnx
import pytest
from PIL import Image, ImageDraw
from pycocotools import mask as coco_mask
from results_data import sql

SIDE = 64
COLOURS = {"urchin": (220, 40, 40), "sponge": (40, 60, 220)}
QUICK = ("--threads", 1, "--augment", "none")


def scene(random):
    """Two discs, which touch in about half of the scenes."""
    picture = Image.fromarray(random.integers(150, 190, (SIDE, SIDE, 3), dtype=np.uint8))
    objects = []
    x, y = random.integers(2, 10), random.integers(2, 36)
    for _ in range(2):
        name = str(random.choice(list(COLOURS)))
        size = int(random.integers(18, 24))
        ImageDraw.Draw(picture).ellipse((x, y, x + size - 1, y + size - 1), COLOURS[name], "black")
        angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
        ring = np.stack([x + size / 2 * (1 + np.cos(angles)), y + size / 2 * (1 + np.sin(angles))])
        objects.append(
            {
                "category_id": 1 + list(COLOURS).index(name),
                "bbox": [int(x), int(y), size, size],
                "segmentation": [ring.T.ravel().tolist()],
                "keypoints": [x + size / 2, y + 1.0, 2, x + size / 2, y + size - 1.0, 2],
                "length_px": size,
            }
        )
        x += size + random.choice([-1, 5])
    return picture, objects


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    random = np.random.default_rng(1)
    for split, count in (("train", 24), ("val", 10)):
        (folder / split).mkdir()
        coco = {"images": [], "annotations": []}
        coco["categories"] = [
            {"id": 1 + index, "name": name, "keypoints": ["top", "foot"]}
            for index, name in enumerate(COLOURS)
        ]
        for index in range(count):
            picture, objects = scene(random)
            picture.save(folder / split / f"{index}.png")
            coco["images"].append(
                {"id": index, "file_name": f"{index}.png", "width": SIDE, "height": SIDE}
            )
            for each in objects:
                coco["annotations"].append(
                    {"id": len(coco["annotations"]), "image_id": index, **each}
                )
        (folder / split / "labels.json").write_text(json.dumps(coco))
    return folder


def trained(fulmar, scenes, task, epochs, *flags):
    model = scenes.parent / f"{task}.onnx"
    facts = fulmar.json(
        "train", scenes, "--task", task, "--out", model, "--epochs", epochs, *QUICK, *flags
    )
    onnx.checker.check_model(model)
    return model, facts


@pytest.fixture(scope="module")
def segmenter(fulmar, scenes):
    return trained(fulmar, scenes, "segment", 40, "--precision", "int8")


@pytest.fixture(scope="module")
def finder(fulmar, scenes):
    """A keypoint model is a detector too."""
    return trained(fulmar, scenes, "keypoints", 50, "--precision", "float", "--resolution", SIDE)


def truth_of(scenes, index):
    coco = json.loads((scenes / "val/labels.json").read_text())
    return [each for each in coco["annotations"] if each["image_id"] == index]


def test_a_segmenter_parts_touching_objects(fulmar, scenes, segmenter):
    model, facts = segmenter
    assert facts["validation_dice"] > 0.9
    assert facts["validation_count_error"] <= 0.15
    rows = fulmar.rows(
        "predict", scenes / "val/0.png", "--model", model, "--mirror", "--with", model
    )
    ours = [{"size": [SIDE, SIDE], "counts": row["mask"].lstrip("'").encode()} for row in rows]
    theirs = [
        coco_mask.frPyObjects(each["segmentation"], SIDE, SIDE)[0] for each in truth_of(scenes, 0)
    ]
    assert coco_mask.iou(ours, theirs, [0, 0]).max(axis=0).min() > 0.75


def test_boxes_and_keypoints_are_found_and_drawn(fulmar, scenes, finder, tmp_path):
    model, facts = finder
    assert facts["validation_map50"] > 0.8
    rows = fulmar.rows(
        "predict", scenes / "val/0.png", "--model", model, "--draw", tmp_path / "drawn"
    )
    for each in truth_of(scenes, 0):
        row = min(rows, key=lambda row, x=each["bbox"][0]: abs(float(row["x_px"]) - x))
        box = [float(row[key]) for key in ("x_px", "y_px", "width_px", "height_px")]
        assert box == pytest.approx(each["bbox"], abs=4)
        assert [float(row["foot_x_px"]), float(row["foot_y_px"])] == pytest.approx(
            each["keypoints"][3:5], abs=4
        )
    assert Image.open(tmp_path / "drawn/0.jpg").size == (SIDE, SIDE)


def test_a_turned_photo_is_looked_at_upright(fulmar, scenes, finder, tmp_path):
    upright = Image.open(scenes / "val/0.png")
    exif = Image.Exif()
    exif[0x112] = 6
    upright.rotate(90).save(tmp_path / "turned.jpg", quality=100, subsampling=0, exif=exif)
    places = [
        sorted(float(row["x_px"]) for row in fulmar.rows("predict", file, "--model", finder[0]))
        for file in (scenes / "val/0.png", tmp_path / "turned.jpg")
    ]
    assert places[1] == pytest.approx(places[0], abs=1)


def test_a_regressor_learns_from_a_table_and_gives_intervals(fulmar, tmp_path):
    random = np.random.default_rng(2)
    with (tmp_path / "lengths.csv").open("w") as file:
        table = csv.writer(file, delimiter=";")
        table.writerow(["File", "Length (mm)", "split"])
        for index in range(96):
            length = int(random.integers(8, 30))
            picture = Image.new("L", (32, 32), 200)
            ImageDraw.Draw(picture).rectangle((1, 13, length, 18), 30)
            picture.save(tmp_path / f"{index}.png")
            table.writerow(
                [
                    f"{index}.png",
                    f"{length / 10}".replace(".", ","),
                    "train" if index < 64 else "val",
                ]
            )
    model = tmp_path / "length.onnx"
    flags = ("--task", "regress", "--out", model, "--epochs", 30, "--resolution", 32, *QUICK)
    assert fulmar.json("train", tmp_path, *flags)["validation_r2"] > 0.9
    row = fulmar.rows("predict", tmp_path / "95.png", "--model", model)[0]
    assert float(row["length_mm_low"]) < float(row["length_mm"]) < float(row["length_mm_high"])
    assert float(row["length_mm"]) == pytest.approx(length / 10, rel=0.25)


def test_a_dataset_gets_proposals_once_and_keeps_what_people_drew(
    fulmar, scenes, segmenter, tmp_path
):
    model = segmenter[0]
    found = tmp_path / "found.fulmar"
    count = fulmar.json("predict", scenes / "val", "--model", model, "--out", found)["objects"]
    fulmar.run("predict", found, "--model", model)
    assert len(fulmar.rows("table", found, "objects")) == count
    drawn = tmp_path / "drawn.fulmar"
    fulmar.run("import", scenes / "val", "--out", drawn)
    fulmar.run("predict", drawn, "--model", model)
    rows = fulmar.rows("table", drawn, "objects")
    assert [row["status"] for row in rows] == ["validated"] * 20
    assert sum(row["score"] != "" for row in rows) >= 17
    fulmar.run("predict", drawn, "--model", model, "--on", "crops")
    assert sql(drawn, "SELECT count(DISTINCT object_id) FROM object_parts") == [(20,)]


def test_individuals_are_counted_in_a_series(fulmar, scenes, segmenter, tmp_path):
    pixels = np.array(Image.open(scenes / "val/0.png"))
    for frame in range(5):
        Image.fromarray(np.roll(pixels, frame, axis=0)).save(tmp_path / f"{frame}.png")
    answer = fulmar.json("predict", tmp_path, "--model", segmenter[0], "--fps", 10)
    assert answer["individuals"] == 2
    assert max(row["time_s"] for row in answer["rows"]) == pytest.approx(0.4)


def frames_of_touching_pairs():
    random = np.random.default_rng(3)
    for frame in range(4):
        picture = Image.fromarray(random.integers(165, 175, (192, 256, 3), dtype=np.uint8))
        for place, colour in enumerate(COLOURS.values()):
            x, y = 30 + 40 * frame + 18 * place, 20 + 35 * frame
            ImageDraw.Draw(picture).ellipse((x, y, x + 20, y + 20), colour, "black")
        yield picture


def test_process_parts_what_the_threshold_joins(fulmar, segmenter, tmp_path):
    (tmp_path / "frames").mkdir()
    for frame, picture in enumerate(frames_of_touching_pairs()):
        picture.save(tmp_path / f"frames/{frame}.png")

    def labels(name, *flags):
        out = tmp_path / f"{name}.fulmar"
        fulmar.run("process", tmp_path / "frames", "--out", out, "--pixel-size", 10, *flags)
        return sorted(row["label"] for row in fulmar.rows("table", out, "objects"))

    assert len(labels("threshold", "--model", "none")) == 4
    both = ["sponge"] * 4 + ["urchin"] * 4
    assert labels("refined", "--model", segmenter[0]) == both
    assert labels("replaced", "--model", segmenter[0], "--segmenter-role", "replace") == both
    assert labels("unnamed", "--segmenter", segmenter[0], "--model", "none") == ["unclassified"] * 8
    assert "--segmenter" in fulmar.error(
        "predict", tmp_path / "refined.fulmar", "--model", segmenter[0]
    )


def test_a_segmenter_parts_and_names_objects_aboard(fulmar, segmenter, mission):
    mission.start("--model", segmenter[0], "--queue", 99)
    for picture in 4 * list(frames_of_touching_pairs()):
        picture.save(mission.frame_path())
    mission.await_frames(16)
    mission.stop()
    labels = sorted(row["label"] for row in fulmar.rows("table", mission.dataset, "objects"))
    assert labels == ["sponge"] * 16 + ["urchin"] * 16


def test_bad_labels_are_named_and_the_rest_is_trained_on(fulmar, scenes, tmp_path):
    for folder in ("images", "labels"):
        (tmp_path / folder).mkdir()
    (tmp_path / "classes.txt").write_text("urchin\n")
    for index in range(4):
        (tmp_path / f"images/{index}.png").write_bytes((scenes / f"train/{index}.png").read_bytes())
    for name in ("0", "1", "lost"):
        (tmp_path / f"labels/{name}.txt").write_text("0 0.5 0.5 0.3 0.3\n0 0.2 0.2 0 0.1\n")
    (tmp_path / "labels/2.txt").write_text("")
    flags = ("--out", tmp_path / "m.onnx", "--epochs", 1, "--precision", "float", *QUICK)
    assert "boxes alone" in fulmar.error("train", tmp_path, "--task", "segment", *flags)
    assert "no table" in fulmar.error("train", tmp_path / "images", "--task", "regress", *flags)
    result = fulmar.run("train", tmp_path, "--task", "detect", "--ensemble", 2, *flags, "--json")
    for words in ("3.png: has no labels and is left out", "lost", "is empty", "one class"):
        assert words in result.stderr
    facts = json.loads(result.stdout)
    assert facts["training_images"] + facts["validation_images"] == 3


def constant_model(file, outputs, metadata):
    """Answers the same whatever it is shown, as a YOLO export of 64 x 64 px."""
    make = onnx.helper
    graph = make.make_graph(
        [
            make.make_node(
                "Constant", [], [name], value=onnx.numpy_helper.from_array(np.float32(values))
            )
            for name, values in outputs.items()
        ],
        "yolo",
        [make.make_tensor_value_info("images", 1, [1, 3, 64, 64])],
        [make.make_tensor_value_info(name, 1, values.shape) for name, values in outputs.items()],
    )
    model = make.make_model(graph, opset_imports=[make.make_opsetid("", 12)], ir_version=8)
    make.set_model_props(model, metadata)
    onnx.save(model, file)
    return file


def test_yolo_layouts_are_told_apart(fulmar, tmp_path):
    image = tmp_path / "wide.png"
    Image.new("RGB", (256, 128)).save(image)  # A quarter as large in the model, 16 px from its top.
    cells = 8 * 8 + 4 * 4 + 2 * 2
    v5, v8, finished = np.zeros((1, 3 * cells, 7)), np.zeros((1, 6, cells)), np.zeros((1, 300, 6))
    v5[0, 5:7] = [[20, 30, 10, 8, 0.9, 0.1, 0.8], [20, 31, 10, 8, 0.8, 0.1, 0.8]]
    v8[0, :, 5] = [20, 30, 10, 8, 0.1, 0.72]
    finished[0, 0] = [15, 26, 25, 34, 0.72, 1]
    names = {"names": "{0: 'eel', 1: 'sea pen'}"}
    for values, metadata in ((v5, names), (v8, names), (finished, names | {"end2end": "True"})):
        model = constant_model(tmp_path / "m.onnx", {"output0": values}, metadata)
        (row,) = fulmar.rows("predict", image, "--model", model)
        assert row["label"] == "sea pen"
        numbers = [float(row[key]) for key in ("score", "x_px", "y_px", "width_px", "height_px")]
        assert numbers == pytest.approx([0.72, 60, 40, 40, 32])
    model = constant_model(tmp_path / "m.onnx", {"output0": np.zeros((1, cells, 7))}, names)
    message = fulmar.error("predict", image, "--model", model)
    assert "unknown layout" in message
    assert "[1, 84, 7]" in message
    model = constant_model(tmp_path / "m.onnx", {"output0": v8}, {"names": "['eel']"})
    assert "2 classes, but 1 are named" in fulmar.error("predict", image, "--model", model)
