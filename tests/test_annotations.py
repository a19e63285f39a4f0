import json
import shutil
import xml.etree.ElementTree as ElementTree
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import yaml
from annotation_data import FORMULA, field, objects_in, write_coco
from PIL import Image, ImageOps
from pycocotools import mask as rle
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from scipy import ndimage

# pycocotools calls numpy in a way that numpy has deprecated.
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.fixture
def convert(fulmar, tmp_path):
    """Imports a set and exports it in each of the formats in turn."""

    def through(source, *formats):
        for name in formats:
            step = len(list(tmp_path.glob("*.fulmar")))
            dataset = tmp_path / f"{step}.fulmar"
            fulmar.run("import", source, "--out", dataset)
            source = tmp_path / f"{step}-{name}"
            fulmar.run("export", dataset, "--format", name, "--out", source)
        return source

    return through


def imported(fulmar, source, tmp_path, *options):
    dataset = tmp_path / "set.fulmar"
    summary = fulmar.json("import", source, "--out", dataset, *options)
    return summary, fulmar.json("table", dataset, "objects")["rows"], dataset


@pytest.mark.parametrize(
    ("kind", "formats"),
    [
        ("boxes", ["yolo", "voc"]),
        ("outlines", []),
        ("outlines", ["yolo"]),
        ("outlines", ["masks"]),
        ("keypoints", ["yolo"]),
        ("keypoints", ["deeplabcut"]),
    ],
)
def test_round_trips_keep_every_object(convert, tmp_path, kind, formats):
    source = write_coco(tmp_path / "source", kind)
    result = convert(source, *formats, "coco")
    [file] = result.glob("**/*.json")
    before, after = objects_in(source / "annotations.json"), objects_in(file)
    assert field(after, "image") == field(before, "image")
    assert len(COCO(str(file)).imgs) == 3
    [background] = result.glob("**/p2.png")
    assert background.read_bytes() == (source / "images/p2.png").read_bytes()
    if formats != ["deeplabcut"]:
        assert field(after, "label") == field(before, "label")
    for old, new in zip(before, after, strict=True):
        is_polygon = isinstance(old.get("segmentation"), list)
        if kind == "keypoints":
            assert new["keypoints"] == pytest.approx(old["keypoints"], abs=0.01)
        if is_polygon and formats == ["masks"]:
            assert rle.iou([old["pixels"]], [new["pixels"]], [0]) > 0.93
            continue
        if formats != ["deeplabcut"]:
            assert new["bbox"] == pytest.approx(old["bbox"], abs=0.01)
        if is_polygon:
            assert new["segmentation"][0] == pytest.approx(old["segmentation"][0], abs=0.01)
        elif kind == "outlines":
            assert np.array_equal(rle.decode(new["pixels"]), rle.decode(old["pixels"]))


@pytest.mark.parametrize("kind", ["bbox", "segm"])
def test_an_exported_truth_scores_one_against_itself(convert, tmp_path, kind):
    truth = COCO(str(convert(write_coco(tmp_path / "s", "outlines"), "coco") / "annotations.json"))
    assert min(truth.anns) == min(truth.imgs) == min(truth.cats) == 1
    found = truth.loadRes([{**entry, "score": 1.0} for entry in truth.anns.values()])
    scores = COCOeval(truth, found, kind)
    scores.evaluate()
    scores.accumulate()
    scores.summarize()
    assert scores.stats[0] == pytest.approx(1)


def test_names_stay_text_in_yaml_and_in_a_spreadsheet(convert, tmp_path):
    source = write_coco(tmp_path / "source", "outlines")
    assert yaml.safe_load((convert(source, "yolo") / "data.yaml").read_text())["names"] == [
        FORMULA,
        "no",
    ]
    assert f",'{FORMULA}" in (convert(source, "masks") / "objects.csv").read_text()


def test_deeplabcut_tables_read_as_deeplabcut_reads_them(convert, tmp_path):
    source = write_coco(tmp_path / "source", "keypoints")
    result = convert(source, "deeplabcut")
    [file] = result.glob("labeled-data/*/CollectedData_*.csv")
    table = pd.read_csv(file, header=[0, 1, 2, 3], index_col=0)
    assert table.columns.names == ["scorer", "individuals", "bodyparts", "coords"]
    assert all((result / name).exists() for name in table.index)
    first = objects_in(source / "annotations.json")[0]["keypoints"]
    assert table.iloc[0]["fulmar", "individual1", "eye", "x"] == pytest.approx(first[0], abs=0.01)
    assert table["fulmar", "individual1", "fin"].isna().all(axis=None)


def test_what_a_format_loses_is_listed_and_unknown_fields_come_back(fulmar, tmp_path):
    source = write_coco(tmp_path / "source", "outlines")
    whole = json.loads((source / "annotations.json").read_text())
    whole["annotations"][0] |= {"attributes": {"rotation": 30}, "iscrowd": 1, "score": 0.25}
    (source / "annotations.json").write_text(json.dumps(whole))
    _, rows, dataset = imported(fulmar, source, tmp_path)
    assert Counter(field(rows, "status")) == {"validated": 5, "predicted": 1}
    said = fulmar.run("export", dataset, "--format", "voc", "--out", tmp_path / "voc").stderr
    assert "voc does not hold 6 outlines" in said
    assert "1 sets of further fields" in said
    fulmar.run("export", dataset, "--format", "coco", "--out", tmp_path / "one.json")
    first = objects_in(tmp_path / "one.json")[0]
    assert (first["attributes"], first["iscrowd"], first["score"]) == ({"rotation": 30}, 1, 0.25)


def test_importing_again_follows_the_edits_to_the_file(fulmar, tmp_path):
    source = write_coco(tmp_path / "source", "boxes")
    imported(fulmar, source, tmp_path)
    assert imported(fulmar, source, tmp_path)[0]["objects"] == 0
    whole = json.loads((source / "annotations.json").read_text())
    whole["annotations"][0]["category_id"] = 74673216
    whole["annotations"][1]["bbox"][0] += 2
    del whole["annotations"][5]
    (source / "annotations.json").write_text(json.dumps(whole))
    summary, rows, _ = imported(fulmar, source, tmp_path)
    assert (summary["objects"], summary["objects_withdrawn"]) == (1, 2)
    assert Counter(field(rows, "label")) == {"no": 3, FORMULA: 2}


def test_a_frame_emptied_by_a_filter_is_no_background(fulmar, tmp_path):
    source = write_coco(tmp_path / "source", "boxes")
    whole = json.loads((source / "annotations.json").read_text())
    for entry in whole["annotations"]:
        entry["category_id"] = [0, 74673216][entry["image_id"]]
    (source / "annotations.json").write_text(json.dumps(whole))
    dataset = imported(fulmar, source, tmp_path)[2]
    fulmar.run("export", dataset, "--format", "yolo", "--label", "no", "--out", tmp_path / "y")
    labels = {file.name: file.read_text() for file in (tmp_path / "y/labels/train").iterdir()}
    assert {name: text.count("\n") for name, text in labels.items()} == {"p1.txt": 3, "p2.txt": 0}


@pytest.mark.parametrize("drawn_upright", [True, False])
def test_a_turned_photo_stays_under_its_labels(convert, tmp_path, drawn_upright):
    source = tmp_path / "source"
    source.mkdir()
    stored = np.zeros((40, 80), np.uint8)
    stored[8:16, 48:72] = 255
    exif = Image.Exif()
    exif[0x112] = 6
    Image.fromarray(stored).save(source / "photo.jpg", exif=exif)
    seen = Image.open(source / "photo.jpg")
    seen = ImageOps.exif_transpose(seen) if drawn_upright else seen
    left, top, right, bottom = seen.point(lambda level: level > 128).getbbox()
    (source / "photo.xml").write_text(
        f"<annotation><size><width>{seen.width}</width><height>{seen.height}</height></size>"
        f"<object><name>a</name><bndbox><xmin>{left + 1}</xmin><ymin>{top + 1}</ymin>"
        f"<xmax>{right}</xmax><ymax>{bottom}</ymax></bndbox></object></annotation>"
    )
    result = convert(source, "coco")
    written = Image.open(result / "images/photo.jpg")
    x, y, width, height = objects_in(result / "annotations.json")[0]["bbox"]
    assert 0x112 not in written.getexif()
    assert written.point(lambda level: level > 128).getbbox() == (x, y, x + width, y + height)


def test_faults_are_named_and_counted_and_a_failed_import_changes_nothing(fulmar, tmp_path):
    source = write_coco(tmp_path / "source", "boxes")
    whole = json.loads((source / "annotations.json").read_text())
    whole["annotations"][0]["category_id"] = 9
    whole["annotations"][1]["bbox"][0] = 500
    whole["annotations"][2]["id"] = 1
    (source / "images/p1.png").unlink()
    text = json.dumps(whole).replace('{"id"', '\n{"id"')
    (source / "annotations.json").write_text(text)
    dataset = tmp_path / "set.fulmar"
    result = fulmar.run("import", source, "--out", dataset, "--json")
    summary = json.loads(result.stdout)
    kinds = {
        "missing_images": 3,
        "unknown_classes": 5,
        "boxes_outside_image": 6,
        "duplicate_ids": 7,
    }
    for kind, line in kinds.items():
        assert summary[kind] == 1
        assert f"annotations.json: line {line}:" in result.stderr
    before = fulmar.rows("table", dataset, "objects")
    assert len(before) == 4
    (source / "annotations.json").write_text(text[:-40])
    assert "annotations.json: is not valid JSON" in fulmar.error("import", source, "--out", dataset)
    (source / "annotations.json").write_text("")
    assert "annotations.json: is not valid JSON" in fulmar.error("import", source, "--out", dataset)
    assert fulmar.rows("table", dataset, "objects") == before


def test_bccd_keeps_its_counts_splits_and_corners(fulmar, data, tmp_path):
    summary, rows, dataset = imported(fulmar, data("bccd"), tmp_path)
    assert (summary["images"], summary["empty_boxes"]) == (364, 2)
    assert Counter(field(rows, "label")) == {"RBC": 4155, "WBC": 372, "Platelets": 361}
    fulmar.run("export", dataset, "--format", "voc", "--out", tmp_path / "voc")

    def corners(file):
        nodes = ElementTree.parse(file).iter("object")
        return [
            [each.findtext("name"), *(int(x.text) for x in each.find("bndbox"))] for each in nodes
        ]

    for file in data("bccd/Annotations").glob("*.xml"):
        assert corners(tmp_path / "voc/Annotations" / file.name) == corners(file)
    lists = tmp_path / "voc/ImageSets/Main"
    sizes = [len((lists / f"{name}.txt").read_text().split()) for name in ("train", "val", "test")]
    assert sizes == [205, 87, 72]


def test_aquarium_comes_back_through_coco(convert, data):
    result = convert(data("aquarium"), "coco", "yolo")
    assert yaml.safe_load((result / "data.yaml").read_text())["names"][:2] == ["fish", "jellyfish"]
    for theirs, ours, images, boxes in [("train", "train", 448, 3324), ("valid", "val", 127, 909)]:
        files = list(data(f"aquarium/{theirs}/labels").iterdir())
        assert len(files) == len(list((result / "images" / ours).iterdir())) == images
        before = np.array([x for file in files for x in file.read_text().split()], float)
        texts = [(result / "labels" / ours / file.name).read_text() for file in files]
        after = np.array(" ".join(texts).split(), float)
        assert len(after) == 5 * boxes
        assert np.abs(after - before).max() * 512 < 0.01


def test_emds5_masks_come_back_pixel_for_pixel(fulmar, data, tmp_path):
    summary, rows, dataset = imported(fulmar, data("emds5"), tmp_path)
    assert (summary["images"], len(set(field(rows, "label")))) == (357, 21)
    out = tmp_path / "masks"
    fulmar.run("export", dataset, "--format", "masks", "--mask-values", "binary", "--out", out)
    regions = 0
    for split, pairs in [("train", 210), ("val", 63), ("test", 84)]:
        files = list(data(f"emds5/{split}/masks").glob("*/*.png"))
        assert len(files) == pairs
        for file in files:
            mask = np.array(Image.open(file))
            ours = np.array(Image.open(out / "masks" / split / file.parent.name / file.name))
            assert np.array_equal(ours, mask)
            regions += ndimage.label(mask, np.ones((3, 3)))[1]
    assert len(rows) == regions


def test_numbered_masks_are_instances(fulmar, data, tmp_path):
    _, rows, _ = imported(fulmar, data("frames/bacteria"), tmp_path)
    expected = pd.read_csv(data("frames/bacteria/counts.csv")).iloc[:, -1]
    assert sorted(Counter(field(rows, "frame")).values()) == sorted(expected)


def test_fish_keypoints_come_back_through_yolo(convert, data):
    result = convert(data("fish-keypoints"), "yolo", "coco")
    for split, images, points in [("train", 1526, 7192), ("test", 425, 1878)]:
        before = objects_in(data(f"fish-keypoints/annotations/{split}.json"))
        after = objects_in(result / f"annotations/{split}.json")
        assert (len(after), sum(field(after, "num_keypoints"))) == (images, points)
        assert np.allclose(field(after, "keypoints"), field(before, "keypoints"), 0, 0.01)
    assert COCO(str(result / "annotations/test.json")).cats[1]["keypoints"][:2] == ["eye", "mouth"]


def test_outlines_without_their_images_are_kept(fulmar, data, tmp_path):
    source = shutil.copy(data("silcam/annotations/coco_val.json"), tmp_path)
    summary, rows, _ = imported(fulmar, source, tmp_path)
    assert (summary["missing_images"], len(rows)) == (19, 115)
    theirs = sum(rle.area(each["pixels"]) for each in objects_in(source))
    assert sum(float(row["area_px"]) for row in rows) == pytest.approx(theirs, rel=0.005)
