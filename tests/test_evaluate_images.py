"""evaluate for whole images: against pycocotools, scikit-learn and worked examples."""

import json

import numpy as np
import pytest
from coco_cases import packed, reference_scores, write_case
from PIL import Image
from pycocotools import mask as runs
from sklearn import metrics


@pytest.mark.parametrize("kind", ["bbox", "segm", "keypoints"])
@pytest.mark.parametrize(("images", "classes", "most_false"), [(80, 3, 8), (4, 1, 250)])
def test_map_equals_pycocotools(fulmar, tmp_path, kind, images, classes, most_false):
    truth, results = write_case(tmp_path, kind, images, classes, most_false)
    expected, _ = reference_scores(truth, results, kind)
    scores = fulmar.json("evaluate", truth, "--predictions", results)
    assert {key: scores[key] for key in expected} == pytest.approx(expected, abs=1e-9)
    assert 0 <= scores["map50_low"] < scores["map50"] < scores["map50_high"]


def picture(file, value=200):
    file.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.full((100, 100), value, np.uint8)).save(file)


@pytest.fixture
def boxes(tmp_path):
    """Two hits, a wrong class, a miss and a false alarm."""
    data = tmp_path / "data"
    (data / "labels/val").mkdir(parents=True)
    (data / "data.yaml").write_text("val: images/val\nnames: [fish, <b>jelly</b>]\n")
    for name in "ab":
        picture(data / f"images/val/{name}.png")
        (data / f"labels/val/{name}.txt").write_text("0 0.2 0.2 0.2 0.2\n1 0.7 0.7 0.2 0.2\n")
    table = tmp_path / "found.csv"
    table.write_text(
        "file,label,score,x_px,y_px,width_px,height_px\n"
        "elsewhere/a.png,fish,0.9,10,10,20,20\n"
        "elsewhere/a.png,fish,0.7,60,60,20,20\n"
        "elsewhere/b.png,Fish,0.8,11,10,20,20\n"
        "elsewhere/b.png,fish,0.3,60,10,20,20\n"
    )
    return data, table


def test_a_table_of_boxes_is_scored(fulmar, boxes):
    data, table = boxes
    scores = fulmar.json("evaluate", data, "--predictions", table, "--min-score", 0.2)
    assert (scores["map50"], scores["best_threshold"]) == (0.5, 0.8)
    assert (scores["precision"], scores["recall"], scores["count_mae"]) == (1, 0.5, 0)
    assert {(row[0], row[1]): row[2] for row in scores["confusion"]["rows"]} == {
        ("fish", "fish"): 2,
        ("<b>jelly</b>", "fish"): 1,
        ("<b>jelly</b>", None): 1,
        (None, "fish"): 1,
    }
    blind = fulmar.json("evaluate", data, "--predictions", table, "--any-class")
    assert (blind["recall"], blind["count_error"]) == (0.75, 0.25)


def test_the_page_draws_hits_and_misses(fulmar, boxes, page, tmp_path):
    data, table = boxes
    out = tmp_path / "page.html"
    fulmar.run("evaluate", data, "--predictions", table, "--min-score", 0.2, "--out", out)
    page.goto(out.as_uri())
    assert "1 hit, 1 missed, 1 false alarm" in page.inner_text("#pictures")
    assert page.locator("#pictures img").count() == 2
    assert "<b>jelly</b>" in page.inner_text("#by_class")
    assert "--overwrite" in fulmar.error("evaluate", data, "--predictions", table, "--out", out)


def test_results_that_do_not_fit_are_named(fulmar, boxes, tmp_path):
    def error(results):
        (tmp_path / "r.json").write_text(json.dumps(results))
        return fulmar.error("evaluate", boxes[0], "--predictions", tmp_path / "r.json")

    found = {"image_id": "a", "category_id": 0, "bbox": [10, 10, 20, 20], "score": 1}
    assert "none of the images" in error([found | {"image_id": "c"}])
    assert "object 2: its bbox has 3 numbers" in error([found, found | {"bbox": [1, 2, 3]}])
    assert "which classes" in error([found | {"category_id": 1}])
    (tmp_path / "r.json").write_text(json.dumps([found]))
    assert fulmar.json("evaluate", boxes[0], "--predictions", tmp_path / "r.json")["recall"] == 0.25


def test_dice_iou_and_panoptic_quality(fulmar, tmp_path):
    def square(x, side):
        return [x, 0, x + side, 0, x + side, side, x, side]

    pairs = {"a.png": ([square(0, 20), square(50, 10)], [square(4, 20)]), "b.png": ([], [])}
    truth = {"images": [], "annotations": [], "categories": [{"id": 1, "name": "cell"}]}
    rows, dices, ious = ["file,label,x_px,y_px,width_px,height_px,mask"], [], []
    for index, (name, (drawn, found)) in enumerate(pairs.items()):
        truth["images"].append({"id": index, "file_name": name, "width": 320, "height": 240})
        truth["annotations"] += [
            {"image_id": index, "category_id": 1, "segmentation": [ring]} for ring in drawn
        ]
        rows += [f"{name},cell,4,0,20,20,{packed(ring)['counts']}" for ring in found]
        a, b = (
            sum((runs.decode(packed(ring)) for ring in side), np.zeros((240, 320))).ravel()
            for side in (drawn, found)
        )
        dices.append(metrics.f1_score(a, b, zero_division=1))
        ious.append(metrics.jaccard_score(a, b, zero_division=1))
    (tmp_path / "truth.json").write_text(json.dumps(truth))
    (tmp_path / "f.csv").write_text("\n".join(rows))
    scores = fulmar.json("evaluate", tmp_path / "truth.json", "--predictions", tmp_path / "f.csv")
    assert [scores[key] for key in ("dice", "iou", "panoptic_quality")] == pytest.approx(
        [np.mean(dices), np.mean(ious), (320 / 480) / 1.5], abs=1e-9
    )


def test_pck_on_real_labels(fulmar, data, tmp_path):
    truth = json.loads(data("fish-keypoints/annotations/test.json").read_text())
    files = {image["id"]: image["file_name"] for image in truth["images"]}
    names = truth["categories"][0]["keypoints"]
    random = np.random.default_rng(0)
    # In another order than the labels have them.
    rows = ["file,label," + ",".join(f"{n}_x_px,{n}_y_px" for n in reversed(names))]
    near = []
    for fish in truth["annotations"]:
        points = np.reshape(fish["keypoints"], (-1, 3))
        guess = points[:, :2] + random.normal(0, 6, (len(names), 2))
        near += list(np.hypot(*(guess - points[:, :2]).T)[points[:, 2] > 0] <= 0.05 * 192)
        rows.append(f"test/{files[fish['image_id']]},fish," + ",".join(map(str, guess[::-1].flat)))
    (tmp_path / "f.csv").write_text("\n".join(rows))
    scores = fulmar.json("evaluate", data("fish-keypoints"), "--predictions", tmp_path / "f.csv")
    assert scores["pck"] == pytest.approx(np.mean(near), abs=1e-9)


def test_regression_equals_scikit_learn(fulmar, tmp_path, page):
    random = np.random.default_rng(1)
    truth = random.uniform(1, 3, 40)
    guess = truth + random.normal(0, 0.2, 40)
    for index in range(40):
        picture(tmp_path / f"data/{index}.png", index)
    for file, values in (("data/values.csv", truth), ("f.csv", guess)):
        rows = "".join(f"{index}.png,{value}\n" for index, value in enumerate(values))
        (tmp_path / file).write_text("file,length_mm\n" + rows)
    out = tmp_path / "page.html"
    scores = fulmar.json(
        "evaluate", tmp_path / "data", "--predictions", tmp_path / "f.csv", "--out", out
    )
    assert (scores["mae"], scores["r2"]) == pytest.approx(
        (metrics.mean_absolute_error(truth, guess), metrics.r2_score(truth, guess)), abs=1e-9
    )
    page.goto(out.as_uri())
    assert page.locator("#scatter circle").count() == 40


def test_outlines_from_process_are_scored_against_masks(fulmar, tmp_path):
    for index in range(3):
        mask = np.zeros((120, 160), np.uint8)
        mask[20 + 25 * index : 40 + 25 * index, 30:70] = 255
        noise = np.random.default_rng(index).normal(0, 1, mask.shape)
        for folder, pixels in (("masks", mask), ("images", 220 - 0.6 * mask + noise)):
            (tmp_path / "data" / folder).mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / f"data/{folder}/{index}.png")
    found = tmp_path / "found.fulmar"
    fulmar.run("process", tmp_path / "data/images", "--out", found, "--model", "none")
    assert fulmar.json("evaluate", tmp_path / "data", "--predictions", found)["dice"] > 0.95


def test_a_crowded_image_is_scored_whole(fulmar, tmp_path):
    y, x = np.mgrid[:330, :330]
    mask = 255 * (np.hypot(x % 30 - 15, y % 30 - 15) < 7)
    noise = np.random.default_rng(0).normal(0, 1, mask.shape)
    for folder, pixels in (("masks", mask), ("images", 220 - 0.6 * mask + noise)):
        (tmp_path / "data" / folder).mkdir(parents=True)
        Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / f"data/{folder}/a.png")
    found = tmp_path / "found.fulmar"
    fulmar.run("process", tmp_path / "data/images", "--out", found, "--preset", "micrograph")
    command = "evaluate", tmp_path / "data", "--predictions", found
    assert fulmar.json(*command)["recall"] == 1
    assert fulmar.json(*command, "--most-found", 100)["recall"] == pytest.approx(100 / 121)
