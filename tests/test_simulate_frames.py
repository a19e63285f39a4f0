import csv

import numpy as np
import pytest
from PIL import Image

SMALL = ("--width", 400, "--height", 300, "--frames", 3)
CLEAN = ("--lighting", "even", "--noise", 0, "--flicker", 0, "--dirt", 0)


def read(path):
    with path.open() as stream:
        return list(csv.DictReader(stream))


def test_silc_and_png_hold_the_same_pixels(fulmar, tmp_path):
    for kind in ("silc", "png"):
        fulmar.run(
            "simulate",
            "frames",
            "--out",
            tmp_path / kind,
            "--format",
            kind,
            "--lighting",
            "rig",
            *SMALL,
        )
    name = "D20260423T090000.200000"
    pixels = np.load(tmp_path / "silc" / f"{name}.silc")
    assert np.array_equal(pixels, Image.open(tmp_path / "png" / f"{name}.png"))
    red, _, blue = pixels[100:200, 180:220].mean(axis=(0, 1))
    assert red > 1.3 * blue
    assert pixels[:5, :5].max() < 15
    assert pixels[100, 36, 0] == 255


@pytest.mark.parametrize("field", [(), ("--dark-field",)])
def test_the_truth_table_matches_the_pixels(fulmar, tmp_path, field):
    shapes = ("--shapes", "ellipses", "--objects", 8, "--opacity", 1, "--blur", 0, "--mono")
    fulmar.run("simulate", "frames", "--out", tmp_path, *SMALL, *CLEAN, *shapes, *field)
    whole = [
        row
        for row in read(tmp_path / "truth.csv")
        if row["touches_border"] == row["overlaps"] == "false"
    ]
    assert len(whole) > 10
    for row in whole:
        left, top, width, height = (
            int(row[f"{key}_px"]) for key in ("left", "top", "width", "height")
        )
        box = np.load(tmp_path / row["frame"])[
            top - 1 : top + height + 1, left - 1 : left + width + 1
        ]
        cover = (box - 8.0) / 192 if field else 1 - box / 200
        assert cover.sum() == pytest.approx(float(row["area_px"]), rel=0.01)


def test_real_crops_keep_their_classes(fulmar, data, tmp_path):
    crops = data("ndsb/test/copepod_calanoid")
    fulmar.run("simulate", "frames", "--out", tmp_path, "--crops", crops, *SMALL)
    assert {row["label"] for row in read(tmp_path / "truth.csv")} == {"copepod_calanoid"}


def test_a_folder_in_use_is_left_alone(fulmar, tmp_path):
    (tmp_path / "truth.csv").write_text("mine")
    assert str(tmp_path) in fulmar.error("simulate", "frames", "--out", tmp_path, *SMALL)
    assert (tmp_path / "truth.csv").read_text() == "mine"
