"""Each instrument's real files give the figures that their own software gives."""

import csv
import io
import json
import shutil
import statistics
import zipfile
from collections import Counter

import numpy as np
import pytest
from PIL import Image
from results_data import sql

V1, V2 = "IFCB5_2012_028_081515", "D20130526T095207_IFCB013"


def crops(dataset):
    rows = sql(dataset, "SELECT name, image FROM objects JOIN crops ON object_id = id")
    return {name: np.array(Image.open(io.BytesIO(image))) for name, image in rows}


def totals(fulmar, dataset):
    rows = fulmar.rows("table", dataset, "concentration", "--by", "sample")
    return {row["sample"]: row for row in rows if row["label"] == "all"}


def column(fulmar, dataset, name):
    return [float(row[name]) for row in fulmar.rows("table", dataset, "objects")]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "d.fulmar"


@pytest.fixture
def load(fulmar, data, out):
    return lambda path, *options: fulmar.json(
        "import", data(f"instruments/{path}"), "--out", out, *options
    )


def test_ifcb_pixels_and_volumes_equal_pyifcb(fulmar, data, load, out):
    summary = load("ifcb", "--pixel-size", 0.294)
    assert (summary["objects"], summary["samples"], summary["unreadable_files"]) == (24, 4, 2)
    images = crops(out)
    stitched = images.pop(f"{V1}_00003")
    assert stitched.shape == (86, 263)
    assert stitched[[0, 0, -1, -1], [0, -1, 0, -1]].tolist() == [210, 203, 207, 203]
    with data("instruments/ifcb/expected/rois.csv").open() as expected:
        rois = {f"{r['bin']}_{int(r['roi_number']):05}": r for r in csv.DictReader(expected)}
    assert set(rois) - set(images) == {f"{V1}_00003", f"{V1}_00004"}
    for name, image in images.items():
        keys = "height", "width", "pixel_sum", "first_pixel", "last_pixel"
        found = [*image.shape, image.sum(), image[0, 0], image[-1, -1]]
        assert found == [int(rois[name][key]) for key in keys]
    samples = totals(fulmar, out)
    assert float(samples[V1]["volume_l"]) == pytest.approx(0.00339147e-3, rel=1e-6)
    assert float(samples[V2]["per_l"]) == pytest.approx(19 / 4.885059e-3, rel=1e-6)
    assert sql(out, "SELECT count(*) FROM samples WHERE volume_l IS NULL") == [(2,)]
    assert load("ifcb")["objects"] == 0


def test_unusable_bins_are_named_and_leave_no_dataset(fulmar, data, out):
    for folder, cause in ("roi_missing", f"{V1}.roi: is missing"), ("zero_length", "unusable"):
        assert cause in fulmar.error("import", data(f"instruments/ifcb/{folder}"), "--out", out)
    assert not list(out.parent.iterdir())


def test_a_short_roi_costs_crops_but_not_the_count_and_can_be_made_good(fulmar, data, load, out):
    cut = shutil.copytree(data("instruments/ifcb/v2"), out.parent / "cut")
    roi = cut / f"{V2}.roi"
    roi.chmod(0o644)
    roi.write_bytes(roi.read_bytes()[:-1])
    result = fulmar.run("import", cut, "--out", out, "--json")
    assert f"{V2}.adc: line 114: the image ends at byte" in result.stderr
    summary = json.loads(result.stdout)
    assert (summary["objects"], summary["crops"], summary["images_past_end_of_roi"]) == (19, 18, 1)
    assert load("ifcb/v2")["crops"] == 1
    assert len(column(fulmar, out, "area_px")) == 19


def test_bead_runs_are_left_out(fulmar, data, load, out):
    shutil.copytree(data("instruments/ifcb/v2"), out.parent / "ifcb/beads")
    fulmar.run("import", out.parent / "ifcb", "--out", out)
    load("ifcb/v1")
    frames = {row["frame"]: row["status"] for row in fulmar.rows("table", out, "frames")}
    assert frames == {V1: "ok", V2: "bead"}
    assert len(fulmar.rows("table", out, "objects")) == 5


def test_flowcam_masks_are_the_instruments_and_a_sheet_gives_the_volume(fulmar, load, out):
    assert load("flowcam", "--sizes", "mask")["crops"] == 506
    assert sum(column(fulmar, out, "area_px")) == 48013
    assert sql(out, "SELECT pixel_size_um, volume_l FROM samples") == [(1.813, None)]
    means = (
        "SELECT avg(extra ->> 'abd_diameter'), avg(extra ->> 'esd_diameter') FROM object_details"
    )
    assert sql(out, means)[0] == pytest.approx((8.9578, 12.0935), abs=1e-4)
    [(name,)] = sql(out, "SELECT name FROM samples")
    sheet = out.parent / "sheet.csv"
    sheet.write_text(f"Sample;Volume (mL);Dilution\n{name};0,5;4\n")
    for _ in range(2):
        fulmar.run("import", sheet, "--out", out)
        assert float(totals(fulmar, out)[name]["per_l"]) == pytest.approx(506 * 4 / 0.5e-3)


def test_planktoscope(fulmar, load, out):
    summary = load("planktoscope")
    assert (summary["objects"], summary["crops"], summary["problems"]) == (856, 856, 0)
    assert sum(column(fulmar, out, "area_px")) == 3279592
    diameters = sql(out, "SELECT extra ->> 'object_equivalent_diameter' FROM object_details")
    assert statistics.median(d for (d,) in diameters) == pytest.approx(57.053, abs=1e-3)
    [sample] = totals(fulmar, out).values()
    assert float(sample["per_l"]) == pytest.approx(411.4e3, abs=50)
    assert (sample["time"], sample["longitude"]) == ("2026-03-04T08:30:00Z", "-122.0178")


def test_uvp6_in_a_zip_in_a_zip(fulmar, load, out):
    assert load("uvp6/UVP6_example.zip")["crops"] == 15
    assert sum(column(fulmar, out, "area_px")) == 2341
    depths = column(fulmar, out, "depth_m")
    assert (min(depths), max(depths)) == (194.63, 255.44)
    assert sql(out, "SELECT latitude, longitude, pixel_size_um FROM samples") == [(43, 17, 73)]
    assert [path.name for path in out.parent.iterdir()] == [out.name]


def test_zooprocess_tables(fulmar, load, out):
    load("zooscan/tables")
    sums = "SELECT count(*), sum(area_px) FROM objects GROUP BY sample_id"
    assert sql(out, sums) == [(439, 34836983), (862, 7008728), (1706, 4955279)]
    haul = totals(fulmar, out)["apero2023_tha_bioness_006_st20_n_n7"]
    assert float(haul["per_l"]) == pytest.approx(439 * 2 / 124.5e3)
    assert float(haul["longitude"]) == pytest.approx(-22 - 29.66 / 60)


def test_the_fractions_of_a_zooscan_haul_add_up(fulmar, data, out):
    project = shutil.copytree(data("instruments/zooscan/metadata"), out.parent / "project")
    project.chmod(0o755)
    haul = "apero2023_tha_bioness_sup2000_013_st46_d_n4"
    header, row = data("instruments/zooscan/objects/meas_2855_223.csv").read_text().splitlines()
    for scan in f"{haul}_d1_1_sur_1_1", f"{haul}_d2_1_sur_1_1":
        (project / f"{scan}_meas.txt").write_text(f"{header}\n{row.replace(row.split()[1], scan)}")
    assert fulmar.json("import", project, "--out", out)["samples"] == 1
    sample = totals(fulmar, out)[haul]
    assert float(sample["per_l"]) == pytest.approx(2 / 203.5e3)
    assert [float(sample["latitude"]), float(sample["longitude"])] == pytest.approx(
        [47.846, -15.437]
    )


def test_zooscan_objects_by_table_and_by_threshold(fulmar, load, out):
    assert load("zooscan/objects")["objects"] == 2
    [sample] = totals(fulmar, out).values()
    assert float(sample["per_l"]) == pytest.approx(2 * 4 / 203.5e3)
    out.unlink()
    for name in "13892_13563", "2855_223":
        load(f"zooscan/objects/crop_{name}.png", "--threshold", 243)
    assert column(fulmar, out, "area_px") == [2173, 1333]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("valid/import_test.zip", {"objects": 8, "samples": 2, "predictions": 8, "problems": 0}),
        ("valid/backup_export", {"objects": 11, "samples": 3, "crops": 11, "problems": 0}),
        ("awkward/mixed_dates", {"objects": 4, "samples": 1, "problems": 0}),
        ("awkward/volume_999999", {"objects": 9}),
        ("awkward/cr_line_ends", {"objects": 6, "labels": 4, "predictions": 2}),
        ("awkward/decimal_comma_export", {"objects": 12, "samples": 3, "problems": 0}),
        ("rejected/vpr_without_ids", {"objects": 6, "crops": 6}),
        ("rejected/duplicate_row", {"objects": 1, "duplicate_ids": 1}),
        ("rejected/category_without_status", {"objects": 1, "bad_labels": 1, "labels": 0}),
        ("rejected/status_without_category", {"objects": 1, "bad_labels": 1, "predictions": 0}),
    ],
)
def test_ecotaxa_counts_and_a_second_import_adds_nothing(load, out, path, expected):
    summary = load(f"ecotaxa/{path}")
    assert {key: summary[key] for key in expected} == expected
    assert sql(out, "SELECT count(*) FROM samples WHERE volume_l = 999999e3") == [(0,)]
    samples = sql(out, "SELECT * FROM samples")
    again = load(f"ecotaxa/{path}")
    assert [again[key] for key in ("objects", "crops", "labels", "predictions")] == [0] * 4
    assert sql(out, "SELECT * FROM samples") == samples


def test_ecotaxa_states_times_and_footers(fulmar, data, load, out):
    load("ecotaxa/valid/various_states")
    rows = fulmar.rows("table", out, "objects")
    states = {"validated": 4, "predicted": 3, "dubious": 1, "unclassified": 1}
    assert Counter(row["status"] for row in rows) == states
    out.unlink()
    load("ecotaxa/valid/import_test.zip")
    assert fulmar.rows("table", out, "objects")[0]["time"] == "2014-04-20T04:20:00Z"
    stored = crops(out)
    with zipfile.ZipFile(data("instruments/ecotaxa/valid/import_test.zip")) as archive:
        for name in filter(lambda name: name.endswith(".jpg"), archive.namelist()):
            height = Image.open(archive.open(name)).height
            assert 23 <= height - len(stored[name.split("/")[-1][:-4]]) <= 31


def test_ecotaxa_counts_by_sample_equal_ecotaxas_own(fulmar, data, load, out):
    load("ecotaxa/valid/backup_export")
    counts = Counter((row["sample"], row["label"]) for row in fulmar.rows("table", out, "objects"))
    with data("instruments/ecotaxa/expected/backup_export_counts_by_sample.tsv").open() as file:
        table = csv.DictReader(file, delimiter="\t")
        assert counts == Counter({(r["sampleid"], r["taxonid"]): int(r["count"]) for r in table})


def test_a_cell_without_a_header_is_named(fulmar, data, out):
    folder = data("instruments/ecotaxa/rejected/cell_without_header")
    message = fulmar.error("import", folder, "--out", out)
    assert "n1_sml.tsv: line 3" in message
    assert "no header" in message


def test_a_cast_attaches(fulmar, data, load, out):
    load("ifcb/v1")
    summary = fulmar.json("import", data("ocean/CTD_with_sigma_e00.cnv"), "--out", out)
    assert summary["logs_out_of_time"] == 1
    peak = "SELECT count(*), max(value) FROM readings WHERE quantity = 'chlorophyll_mg_m3'"
    assert sql(out, peak) == [(198, 3.7912)]  # One value is flagged.
