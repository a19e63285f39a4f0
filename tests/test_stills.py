"""Still images: `process --preset micrograph|colonies`, `table counts` and `simulate plates`."""

import csv
import shutil

import numpy as np
import pytest
from PIL import Image


def draw_field(file, cells, seed=0):
    """Dark discs of radius 9 in a row, on a field of 400 x 100 pixels."""
    y, x = np.mgrid[:100, :400]
    cover = sum(np.clip(9.5 - np.hypot(x - 30 - 40 * n, y - 50), 0, 1) for n in range(cells))
    noise = np.random.default_rng(seed).normal(0, 2, x.shape)
    file.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray((200 - 120 * cover + noise).astype(np.uint8)).save(file)


@pytest.fixture
def slides(tmp_path):
    for seed, (name, cells) in enumerate(
        [
            ("control_slide1_10x_dil10_1", 4),
            ("control_slide1_10x_dil10_2", 6),
            ("treated_slide1_20x_dil100_1", 3),
        ]
    ):
        draw_field(tmp_path / "in" / f"{name}.png", cells, seed)
    return tmp_path / "in"


def counts(fulmar, folder, out, *options, preset="micrograph"):
    fulmar.run("process", folder, "--out", out, "--preset", preset, *options)
    return {row["sample"]: row for row in fulmar.rows("table", out, "counts")}


CHAMBER = ("--camera-pixel", 5, "--path-length", 0.1)


def test_names_give_cells_per_ml(fulmar, slides, tmp_path):
    rows = counts(fulmar, slides, tmp_path / "d.fulmar", *CHAMBER)
    assert list(rows) == ["control_slide1", "treated_slide1"]
    for row, cells, images, pixel_um, dilution in zip(
        rows.values(), (10, 3), (2, 1), (0.5, 0.25), (10, 100), strict=True
    ):
        volume_ml = images * 400 * 100 * pixel_um**2 * 100 * 1e-12
        weighted = cells + images / 2  # The most that is added where the border cuts none.
        assert (row["count"], row["unit"], row["reason"]) == (str(cells), "cells/mL", "")
        assert float(row["per_ml"]) == pytest.approx(weighted * dilution / volume_ml, rel=0.03)
        assert float(row["per_ml_low"]) < float(row["per_ml"]) < float(row["per_ml_high"])
    sizes = [float(row["esd_um"]) for row in fulmar.rows("table", tmp_path / "d.fulmar", "objects")]
    assert sizes == pytest.approx([9] * 10 + [4.5] * 3, rel=0.02)


def test_cells_in_random_fields_are_made_good_for_the_border(fulmar, tmp_path):
    random = np.random.default_rng(1)
    y, x = np.mgrid[:150, :150]
    (tmp_path / "in").mkdir()
    inside = 0
    for number in range(80):
        # Cells fall anywhere in a larger field, but apart.
        centres = []
        for centre in random.uniform(-15, 165, (random.poisson(12), 2)):
            centres += [centre] if all(np.hypot(*(centre - each)) > 24 for each in centres) else []
        inside += sum(min(centre) > 0 and max(centre) < 150 for centre in centres)
        cover = sum(np.clip(9.5 - np.hypot(x - a, y - b), 0, 1) for a, b in centres)
        pixels = 200 - 120 * cover + random.normal(0, 2, x.shape)
        Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / f"in/{number}.png")
    (row,) = counts(fulmar, tmp_path / "in", tmp_path / "d.fulmar", "--volume", 1).values()
    assert int(row["count"]) < 0.85 * inside
    assert float(row["per_ml"]) == pytest.approx(inside / 80, rel=0.06)


def test_a_tiff_gives_its_calibration_but_not_its_dots_per_inch(fulmar, tmp_path):
    draw_field(tmp_path / "a.png", 3)
    (tmp_path / "in").mkdir()
    image = Image.open(tmp_path / "a.png")
    in_microns = {"description": "ImageJ=1.54f\nunit=micron\n", "resolution_unit": 1}
    image.save(tmp_path / "in/slide1.tif", resolution=4, **in_microns)
    image.save(tmp_path / "in/slide2.tif", dpi=(300, 300))

    def diameters(*arguments):
        out = tmp_path / "d.fulmar"
        out.unlink(missing_ok=True)
        said = fulmar.run("process", *arguments, "--out", out, "--model", "none").stderr
        rows = fulmar.rows("table", out, "objects")[::3]
        return [row["esd_um"] and round(float(row["esd_um"]), 1) for row in rows], said

    stills = tmp_path / "in", "--preset", "micrograph"
    sizes, said = diameters(*stills)
    assert sizes == [4.5, ""] and "the file's own, 0.25 um" in said
    sizes, said = diameters(*stills, "--pixel-size", 0.5)
    assert sizes == [9, 9] and "the file says 0.25 um" in said
    assert diameters(tmp_path / "in/slide1.tif")[0] == [4.5]


def test_a_forgotten_preset_is_suggested_and_counts_nothing_twice(fulmar, slides, tmp_path):
    out = tmp_path / "d.fulmar"
    said = fulmar.run("process", slides, "--out", out, "--model", "none").stderr
    assert "--preset micrograph" in said
    again = fulmar.error("process", slides, "--out", out, "--preset", "micrograph")
    assert "another --out" in again


def test_outlines_of_a_dark_image_can_be_seen_and_found(fulmar, tmp_path):
    draw_field(tmp_path / "a.png", 3)
    (tmp_path / "in").mkdir()
    Image.open(tmp_path / "a.png").point(lambda level: level // 10).save(tmp_path / "in/dim.png")
    counts(fulmar, tmp_path / "in", tmp_path / "d.fulmar")
    (drawn,) = fulmar.rows("outlines", tmp_path / "d.fulmar", "--out", tmp_path / "look")
    assert drawn["file"].endswith("_dim.png")
    assert np.median(np.asarray(Image.open(drawn["file"]))) > 200


def test_without_calibration_there_is_a_count_and_a_reason(fulmar, slides, tmp_path):
    Image.new("L", (400, 100), 255).save(slides / "slide2.png")
    draw_field(slides / "slide3_10x.png", 2)
    rows = counts(fulmar, slides, tmp_path / "d.fulmar")
    assert (rows["control_slide1"]["count"], rows["control_slide1"]["per_ml"]) == ("10", "")
    assert "no pixel size" in rows["control_slide1"]["reason"]
    assert rows["slide2"]["count"] == ""
    assert "pixels are the same" in rows["slide2"]["reason"]
    rows = counts(fulmar, slides, tmp_path / "d.fulmar", *CHAMBER)
    assert rows["control_slide1"]["per_ml"]
    assert (rows["slide3"]["count"], rows["slide3"]["per_ml"]) == ("2", "")
    assert "no dilution" in rows["slide3"]["reason"]


def test_a_sheet_regroups_without_counting_twice(fulmar, slides, tmp_path):
    out = tmp_path / "d.fulmar"
    counts(fulmar, slides, out)
    sheet = tmp_path / "sheet.csv"
    names = sorted(file.name for file in slides.iterdir())
    rows = [f"{name};pond;1:5;10;0,5\n" for name in names]
    sheet.write_text("File;Slide;Dilution;Magnification;Volume (µL)\n" + "".join(rows))
    (row,) = counts(fulmar, slides, out, "--sheet", sheet).values()
    assert (row["sample"], row["count"], row["images"]) == ("pond", "13", "3")
    assert float(row["per_ml"]) == pytest.approx(14.5 * 5 / 0.0015, rel=0.03)


def test_steps_come_from_the_config(fulmar, slides, tmp_path):
    config = tmp_path / "steps.toml"
    config.write_text(
        'preset = "micrograph"\n[filters]\ndenoise = "median"\nflat_field = true\n'
        '[objects]\nsegmentation = "k-means"\nsplit = "watershed"\nmin_area = 400\n'
    )
    process = ("process", slides, "--out", tmp_path / "d.fulmar", "--config", config)
    assert fulmar.json(*process)["objects"] == 0
    assert fulmar.json(*process, "--min-area", 100)["objects"] == 13
    assert fulmar.json(*process, "--min-area", 100)["frames_analysed"] == 0


def test_wrong_settings_are_named(fulmar, slides, tmp_path):
    process = ("process", slides, "--out", tmp_path / "d.fulmar")
    assert "--preset" in fulmar.error(*process, "--clahe", 2, status=2)
    process += ("--preset", "micrograph")
    assert "10x and 20x" in fulmar.error(*process, "--pixel-size", 1, status=2)
    assert "does not fit" in fulmar.error(*process, "--name-pattern", "{slide}-{dilution}")
    assert not (tmp_path / "d.fulmar").exists()


def test_shards_give_the_same_and_cells_in_one_place_are_no_dirt(fulmar, slides, tmp_path):
    for copy in range(22):
        shutil.copy(
            slides / "control_slide1_10x_dil10_1.png", slides / f"slide5_10x_dil1_{copy}.png"
        )
    whole = counts(fulmar, slides, tmp_path / "whole.fulmar", *CHAMBER)
    assert whole["slide5"]["count"] == "88"
    parts = [tmp_path / f"{part}.fulmar" for part in (1, 2, 3)]
    for part in parts:
        counts(fulmar, slides, part, *CHAMBER, "--shard", f"{part.stem}/3")
    fulmar.run("merge", *parts, "--out", tmp_path / "merged.fulmar")
    assert fulmar.rows("table", tmp_path / "merged.fulmar", "counts") == list(whole.values())


@pytest.mark.parametrize("agar", ["dark", "light", "blood"])
def test_plates_give_cfu_per_ml(fulmar, tmp_path, agar):
    plates = tmp_path / "plates"
    (truth,) = fulmar.rows("simulate", "plates", "--out", plates, "--plates", 1, "--agar", agar)
    with (plates / "truth.csv").open() as file:
        assert sum(row["touches"] == "true" for row in csv.DictReader(file)) == 50
    (row,) = counts(fulmar, plates, tmp_path / "d.fulmar", preset="colonies").values()
    assert int(row["count"]) == pytest.approx(150, rel=0.05)
    assert float(row["per_ml"]) == pytest.approx(float(truth["cfu_per_ml"]), rel=0.05)
    assert row["unit"] == "CFU/mL"
    (drawn,) = fulmar.rows("outlines", tmp_path / "d.fulmar", "--out", tmp_path / "look")
    assert (drawn["objects"], Image.open(drawn["file"]).size) == (row["count"], (1500, 1200))


def test_no_plate_gives_no_concentration(fulmar, tmp_path):
    draw_field(tmp_path / "in" / "a_1e-2_100ul.png", 5)
    (row,) = counts(fulmar, tmp_path / "in", tmp_path / "d.fulmar", preset="colonies").values()
    assert (row["count"], row["per_ml"]) == ("5", "")
    assert "no plate was found" in row["reason"]
    (row,) = counts(
        fulmar, tmp_path / "in", tmp_path / "d.fulmar", "--no-find-field", preset="colonies"
    ).values()
    assert float(row["per_ml"]) == pytest.approx(5000)


def test_real_bacteria_are_counted(fulmar, data, tmp_path):
    folder = data("frames/bacteria")
    fulmar.run("process", folder, "--out", tmp_path / "d.fulmar", "--preset", "micrograph")
    frames = fulmar.rows("table", tmp_path / "d.fulmar", "frames")
    with (folder / "counts.csv").open() as file:
        reference = {row["image"]: int(row["cells"]) for row in csv.DictReader(file)}
    found = {row["frame"]: int(row["objects"]) for row in frames}
    assert found == pytest.approx(reference, rel=0.15)
