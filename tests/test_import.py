"""Importing made-up files, whose truth is known: statistics, crops, sheets, logs and archives."""

import io
import json
import math
import tarfile
import zipfile

import numpy as np
import pandas as pd
import pytest
import tables
import xarray as xr
from PIL import Image
from results_data import sql
from test_import_instruments import totals


@pytest.fixture
def out(tmp_path):
    return tmp_path / "d.fulmar"


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


def disc(radius):
    y, x = np.mgrid[-32:32, -32:32]
    image = io.BytesIO()
    Image.fromarray(np.where(x * x + y * y < radius**2, 40, 200).astype("u1")).save(image, "PNG")
    return image.getvalue()


def objects(fulmar, dataset, *keys):
    return [tuple(row[key] for key in keys) for row in fulmar.rows("table", dataset, "objects")]


def statistics():
    """Two particles, an empty frame, and a frame that was too full."""
    times = pd.to_datetime([f"2020-04-23 09:23:3{second}.048269" for second in (0, 0, 1, 2)])
    nothing = [np.nan] * 2
    sizes = {"major_axis_length": 12, "minor_axis_length": 8, "equivalent_diameter": 10}
    box = {"minr": 5, "minc": 20, "maxr": 15, "maxc": 32}
    columns = {name: [value, value, *nothing] for name, value in (sizes | box).items()}
    columns["probability_copepod"] = [0.9, 0.2, *nothing]
    columns["probability_oil"] = [0.1, 0.8, *nothing]
    columns["export name"] = ["D20200423T092330.048269-PN0"] + ["not_exported"] * 3
    return pd.DataFrame(columns | {"timestamp": times, "saturation": [1.0, 1, 0, 140]})


def test_statistics_in_a_file_for_each_frame_ask_once_for_what_they_lack(fulmar, out):
    folder = out.parent / "proc"
    folder.mkdir()
    for number, (_, rows) in enumerate(statistics().groupby("timestamp")):
        rows.to_csv(folder / f"run-Image-D{number}-STATS.csv", index=False)
    said = fulmar.run("import", folder, "--out", out, "--pixel-size", 20).stderr
    assert said.count("import it again with --path-length\n") == 1
    assert "`import` again with --path-length" in fulmar.error("table", out, "concentration")
    fulmar.run("import", folder, "--out", out, "--path-length", 30)
    assert fulmar.rows("table", out, "concentration")[0]["count"] == "2"


@pytest.mark.filterwarnings("ignore::tables.NaturalNameWarning", "ignore:serializing objects")
@pytest.mark.parametrize("kind", ["csv", "h5", "packed.h5", "nc"])
def test_statistics_keep_empty_frames_and_leave_out_overloaded_ones(fulmar, out, kind):
    file, stats = out.parent / f"run-STATS.{kind.split('.')[-1]}", statistics()
    options = ["--pixel-size", 20, "--path-length", 30]
    if kind == "csv":
        stats.to_csv(file, index_label="particle index")
    elif kind == "nc":
        steps = "[general]\npixel_size = 20\npath_length = 30\n"
        dataset = xr.Dataset(
            {n.replace(" ", "_"): ("index", c.to_numpy()) for n, c in stats.items()}
        )
        dataset.assign_attrs(steps=steps, raw_image_shape=[2048, 2448, 3]).to_netcdf(file)
        options = []
    else:
        stats.to_hdf(file, key="ParticleStats/stats", format="t", data_columns=kind == "h5" or None)
    with tables.open_file(out.parent / "D20200423T092330.048269.h5", "w") as crops:
        crops.create_array("/", "PN0", np.full((10, 12, 3), 0.5))
    assert fulmar.json("import", file, "--out", out, *options)["crops"] == 1
    assert objects(fulmar, out, "label", "score", "esd_um", "time") == [
        ("copepod", "0.9", "200", "2020-04-23T09:23:30.048269Z"),
        ("oil", "0.8", "200", "2020-04-23T09:23:30.048269Z"),
    ]
    assert [row["status"] for row in fulmar.rows("table", out, "frames")] == [
        "ok",
        "ok",
        "overloaded",
    ]
    litres = 2 * 2048 * 2448 * 0.02**2 * 30e-6
    assert float(totals(fulmar, out)["run"]["per_l"]) == pytest.approx(2 / litres)
    assert fulmar.json("import", file, "--out", out)["objects"] == 0


def test_a_log_gives_frames_their_depth_and_replaces_nothing_unasked(fulmar, out, write):
    stats = write("run-STATS.csv", statistics().to_csv())
    nav = "time,depth_m\n2020-04-23T09:23:20.048269,{}\n2020-04-23T09:23:40.048269,20\n"
    fulmar.run("import", write("nav.csv", nav.format(10)), stats, "--out", out)
    assert objects(fulmar, out, "depth_m") == [("15",)] * 2
    assert (
        fulmar.json("import", write("nav.csv", nav.format(0)), "--out", out)["readings_kept"] == 1
    )
    assert objects(fulmar, out, "depth_m") == [("15",)] * 2
    fulmar.run("import", out.parent / "nav.csv", "--out", out, "--overwrite")
    assert objects(fulmar, out, "depth_m") == [("10",)] * 2


def test_a_folder_exported_by_neptus_is_one_log(fulmar, out, write):
    fulmar.run("import", write("run-STATS.csv", statistics().to_csv()), "--out", out)
    table = "timestamp, system, entity, lat (rad), lon (rad), x (m), y (m), phi (rad), "
    table += "theta (rad), psi (rad), depth (m), alt (m)\n"
    for step in 0, 1:
        time = f"{1587633800 + 20 * step}.048269"
        table += f"{time}, lauv, Navigation, 1.1, 0.2, 0, 0, 0, 0, 0, {10 + step}, -1\n"
    log = write("csv/EstimatedState.csv", table)
    fulmar.run("import", log.parent, "--out", out)
    assert objects(fulmar, out, "depth_m") == [("10.5",)] * 2


def test_crops_are_measured_and_follow_their_folders(fulmar, out, write):
    small = write("crops/egg/1.png", disc(10))
    write("crops/=cyst/1.png", disc(20))
    write("crops/loose.png", disc(15))
    write("crops/egg/broken.png", disc(12)[:60])
    summary = fulmar.json("import", out.parent / "crops", "--out", out, "--pixel-size", 2)
    assert (summary["objects"], summary["unreadable_images"]) == (3, 1)
    sizes = {label: float(esd) for label, esd in objects(fulmar, out, "label", "esd_um")}
    assert sizes == pytest.approx({"'=cyst": 80, "egg": 40, "unclassified": 60}, rel=0.03)
    write("crops/larva/1.png", small.read_bytes())
    small.unlink()
    summary = fulmar.json("import", out.parent / "crops", "--out", out)
    assert (summary["objects"], summary["labels"]) == (0, 1)
    assert ("larva",) in objects(fulmar, out, "label")


def test_an_accent_from_a_mac_is_the_accent_that_people_type(fulmar, out, write):
    on_a_mac, typed = "E\u0301chinoderme", "\u00c9chinoderme"
    write(f"crops/{on_a_mac}/1.png", disc(10))
    write(f"crops/{typed}/2.png", disc(12))
    loose = write("crops/loose.png", disc(15))
    fulmar.run("import", loose.parent, "--out", out, "--pixel-size", 2)
    fulmar.run("label", out, "--object", loose, "--label", on_a_mac.lower())
    assert sql(out, "SELECT name FROM taxa") == [(typed,)]
    for name in on_a_mac, typed.lower():
        assert len(fulmar.rows("table", out, "objects", "--label", name)) == 3


def test_collections_of_one_name_keep_their_own_calibration(fulmar, out, write):
    for camera, pixel_um in ("a", 2), ("b", 5):
        crop = write(f"{camera}/crops/1.png", disc(10 + pixel_um))
        fulmar.run("import", crop.parent, "--out", out, "--pixel-size", pixel_um)
    assert sql(out, "SELECT name, pixel_size_um FROM samples") == [("crops", 2), ("crops-2", 5)]


def test_a_sample_id_used_again_later_is_another_sample(fulmar, out, write):
    header = "object_id\tsample_id\tobject_date\tsample_tot_vol\tacq_sub_part\n"
    for month in "01", "02":
        write(f"in/ecotaxa_{month}.tsv", f"{header}{month}\tnet\t2024{month}15\t1\t1\n")
    assert fulmar.json("import", out.parent / "in", "--out", out)["samples"] == 2
    assert [row["per_l"] for row in totals(fulmar, out).values()] == ["0.001"] * 2


HAUL = (
    "object_id\tsample_id\tacq_id\tacq_sub_part\tsample_tot_vol\tobject_area\tobject_colour\n"
    "a\tnet\tlarge\t2\t10\t100\tred\nb\tnet\tsmall\t16\t10\t50\t\nc\tnet\tsmall\t16\t10\t40\t\n"
)


def test_fractions_add_up_and_a_sheet_corrects_them(fulmar, out, write):
    fulmar.run("import", write("ecotaxa_net.tsv", HAUL), "--out", out)
    assert float(totals(fulmar, out)["net"]["per_l"]) == pytest.approx((2 + 16 + 16) / 10e3)
    assert sql(out, "SELECT extra ->> 'object_colour' FROM object_details")[0] == ("red",)
    sheet = "Cruise 5\n\nSample;Volume (m³);Lat;Lon;Depth min;Depth max;Split\n"
    sheet += "NET;2,5;63°30' N;10,4;50;0;\nnet/small;;;;;;1/8\nlost;1;;;;;\n"
    assert fulmar.json("import", write("sheet.csv", sheet), "--out", out)["unknown_samples"] == 1
    haul = totals(fulmar, out)["net"]
    assert float(haul["per_l"]) == pytest.approx((2 + 8 + 8) / 2.5e3)
    assert (haul["latitude"], haul["depth_m"]) == ("63.5", "25")
    fulmar.run("import", out.parent / "ecotaxa_net.tsv", "--out", out)
    assert totals(fulmar, out)["net"] == haul
    fulmar.run("import", write("sheet.csv", "sample,exclude\nnet,yes\n"), "--out", out)
    assert {row["status"] for row in fulmar.rows("table", out, "frames")} == {"excluded"}


def test_planktoscope_volumes_and_units(fulmar, out, write):
    table = "object_id\tacq_imaged_volume\tsample_total_volume\tsample_concentrated_sample_volume"
    table += "\tprocess_pixel\tprocess_pixel_applied\tobject_area\na\t2\t50\t100\t0.5\tTrue\t25\n"
    fulmar.run("import", write("ecotaxa_tow.tsv", table), "--out", out)
    assert float(totals(fulmar, out)["tow"]["per_l"]) == pytest.approx(100 / (2 * 50))
    [(esd_um,)] = objects(fulmar, out, "esd_um")
    assert float(esd_um) == pytest.approx(math.sqrt(4 * 25 / math.pi))


def test_labels_land_on_known_objects_and_old_ones_do_not_return(fulmar, out, write):
    fulmar.run("import", write("ecotaxa_net.tsv", HAUL), "--out", out)
    header = "object_id\tobject_annotation_status\tobject_annotation_category\n"
    first = write("first.tsv", header + "a\tvalidated\tegg\n")
    for table in first, write("second.tsv", header + "a\tdubious\t'=cyst\n"), first:
        assert fulmar.json("import", table, "--out", out)["objects"] == 0
    assert objects(fulmar, out, "label", "status")[0] == ("'=cyst", "dubious")
    assert sql(out, "SELECT name FROM taxa") == [("=cyst",), ("egg",)]
    other = fulmar.json("import", write("other.tsv", HAUL.replace("net", "tow")), "--out", out)
    assert (other["objects"], other["duplicate_ids"]) == (3, 3)
    redone = fulmar.json("import", write("redone.tsv", HAUL.replace("100", "70")), "--out", out)
    assert (redone["objects_known"], redone["duplicate_ids"]) == (2, 1)


def test_a_failed_import_leaves_the_dataset_as_it_was(fulmar, out, write):
    fulmar.run("import", write("ecotaxa_net.tsv", HAUL), "--out", out)
    names = [name for (name,) in sql(out, "SELECT name FROM sqlite_schema WHERE type = 'table'")]
    before = [sql(out, f"SELECT * FROM {name}") for name in names]
    dated = write("dated.tsv", "object_id\tobject_date\nx\t2024-01-01\ny\t01/02/2024\n")
    assert "dated.tsv: line 3: object_date" in fulmar.error("import", dated, "--out", out)
    sheet = write("sheet.csv", "sample,volume_l\nnet,5\nnet/small,lots\n")
    assert "sheet.csv: line 3" in fulmar.error("import", sheet, "--out", out)
    lacking = write("lacking.tsv", "object_id\timg_file_name\nx\tx.png\n")
    message = fulmar.error("import", lacking, "--out", out, "--strict")
    assert "lacking.tsv: line 2: the image x.png is missing" in message
    assert [sql(out, f"SELECT * FROM {name}") for name in names] == before
    fulmar.run("import", dated, "--out", out, "--dates", "day-first")
    assert ("y", "2024-02-01T00:00:00Z") in objects(fulmar, out, "id", "time")


def zipped(entries):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        for name, content in entries.items():
            writer.writestr(name, content)
    return archive.getvalue()


def test_archives_stay_inside_their_folder_and_their_limits(fulmar, out, write):
    def refusal(content, *options):
        return fulmar.error("import", write("in/a.zip", content), "--out", out, *options)

    good = {"blåskjell/1.png": disc(10)}
    assert "points outside" in refusal(zipped(good | {"../../../escaped.png": disc(5)}))
    assert "past the limit" in refusal(zipped(good | {"b": bytes(10**6)}), "--max-unpacked", 1e-4)
    assert "damaged" in refusal(zipped(good)[:-30])
    nested = zipped(good)
    for _ in range(3):
        nested = zipped({"inner.zip": nested})
    assert "a.zip/inner.zip/inner.zip/inner.zip: lies inside 3" in refusal(nested)
    assert [path.name for path in out.parent.iterdir()] == ["in"]

    private = write("private.png", disc(8))
    table = write("in/ecotaxa.tsv", f"object_id\timg_file_name\na\t{private}\nb\tlink.png\n")
    (table.parent / "link.png").symlink_to(private)
    with tarfile.open(out.parent / "b.tar.gz", "w:gz") as archive:
        archive.add(table, "ecotaxa.tsv")
        archive.add(table.parent / "link.png", "link.png")
    result = fulmar.run("import", out.parent / "b.tar.gz", "--out", out, "--json")
    assert json.loads(result.stdout)["missing_images"] == 2
    assert "b.tar.gz/ecotaxa.tsv: line 2" in result.stderr
    fulmar.run("import", write("c.zip", zipped(good)), "--out", out)
    assert ("blåskjell",) in objects(fulmar, out, "label")
