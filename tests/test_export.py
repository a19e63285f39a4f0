import csv
import hashlib
import io
import json
import math
import sqlite3
import uuid
import zipfile
from contextlib import closing

import numpy as np
import pandas as pd
import pyarrow.parquet as parquet
import pytest
import xarray as xr
from compliance_checker.cf.cf_1_8 import CF1_8Check
from compliance_checker.suite import CheckSuite
from dwca.read import DwCAReader
from ifdo import iFDO
from PIL import Image
from pyecotaxa.archive import Archive
from results_data import Builder

START = 1587605415  # 2020-04-23T01:30:15Z, which a spreadsheet would cut to five digits.
FORMULA = "=cmd|'/c calc'!A1"
TERMS = "http://rs.tdwg.org/dwc/terms/"
FORMATS = [
    "ecotaxa",
    "netcdf",
    "parquet",
    "stats",
    "folders",
    "coco",
    "yolo",
    "voc",
    "dwca",
    "ifdo",
]


def picture(level, kind="PNG"):
    file = io.BytesIO()
    Image.fromarray(np.full((12, 16), level, np.uint8)).save(file, kind)
    return file.getvalue()


def build_dive(path, name="dive", start=START, bundled=0):
    """Frames of 0.5 L at 1, 3, 5, 7 and 9 m over the date line. The one at 5 m failed."""
    data = Builder(path)
    data.serial = int(start - START)
    data.database.execute("UPDATE models SET bundled = ?", [bundled])
    copepoda = data.add("taxa", name="Copepoda", rank="class", aphia_id=1080)
    data.taxon("copepod", parent_id=copepoda, aphia_id=1080)
    data.taxon("nauplius", parent_id=copepoda)
    data.taxon("Cnidaria", aphia_id=1267)
    data.taxa["Krill"] = data.add("taxa", name="Krill", aphia_id=1128)  # Unknown to the model.
    sample = data.sample(name, pixel_size_um=20, instrument="camera")
    frames = [
        data.frame(
            sample,
            time=start + 20 * index,
            depth_m=depth,
            latitude=63.5,
            longitude=[179.999, -179.999][index > 1],
            volume_l=0.5,
            width_px=100,
            height_px=80,
            status="overcrowded" if depth == 5 else "ok",
        )
        for index, depth in enumerate([1, 3, 5, 7, 9])
    ]
    box = {"box_x_px": 2, "box_y_px": 1, "box_width_px": 10, "box_height_px": 8}
    axes = {"major_px": 12, "minor_px": 8, **box}
    keys = [
        data.object(frames[0], score=0.99, weight=1.5, **axes),
        data.object(frames[0], "nauplius", score=0.6, **axes),
        data.object(frames[0], FORMULA, score=0.7, esd_px=30, **axes),
        data.object(frames[3], score=0.5, validated="copepod", **axes),
        data.object(frames[3], score=0.5, validated="Krill", **axes),
        data.object(frames[2], **axes),
    ]
    for key in keys:
        data.crop(key, picture(key, "JPEG" if key == 2 else "PNG"))
        data.add("object_details", object_id=key, extra=json.dumps({"Hue": key, "path": "x" * 251}))
    return data.close()


@pytest.fixture(scope="module")
def dive(tmp_path_factory):
    return build_dive(tmp_path_factory.mktemp("dive") / "dive.fulmar")


@pytest.fixture
def export(fulmar, tmp_path):
    def run(dataset, kind, *options, name=None):
        out = tmp_path / (name or f"out{len(list(tmp_path.iterdir()))}")
        datasets = dataset if isinstance(dataset, list) else [dataset]
        fulmar.run("export", *datasets, "--format", kind, "--out", out, *options)
        return out

    return run


def ecotaxa_table(file):
    with Archive(str(file)) as archive:
        archive.validate()
        [(name, table)] = archive.iter_tsv()
    assert name.startswith("ecotaxa")
    return name, table


def test_ecotaxa_archive_follows_ecotaxas_rules(export, dive):
    out = export(dive, "ecotaxa", name="Dive 1.zip")
    name, table = ecotaxa_table(out)
    assert zipfile.ZipFile(out).read(name).startswith(b"\xef\xbb\xbfimg_file_name\t")
    assert list(table.object_annotation_status) == ["predicted"] * 3 + ["validated"] * 2
    assert table.object_annotation_category[2] == "'" + FORMULA
    first = table.iloc[0]
    assert (first.object_date, first.object_time, first.object_hue) == ("20200423", "013015", 1)
    assert (first.sample_tot_vol, first.acq_sub_part) == (0.002, 1)
    assert first.process_particle_pixel_size_mm == 0.02
    assert "object_path" not in table
    assert zipfile.ZipFile(out).read(first.img_file_name) == picture(1)


def test_labels_validated_in_ecotaxa_come_back_onto_the_same_objects(fulmar, export, tmp_path):
    dataset = build_dive(tmp_path / "dive.fulmar")
    _, table = ecotaxa_table(export(dataset, "ecotaxa", name="up.zip"))
    table.loc[1, "object_annotation_category"] = "Cnidaria"
    table.loc[[1, 2], "object_annotation_status"] = "validated"
    back = tmp_path / "ecotaxa_export.tsv"
    table.drop(columns=["img_file_name", "img_rank"])[::-1].to_csv(back, sep="\t", index=False)
    before = fulmar.rows("table", dataset, "frames")
    assert fulmar.json("import", back, "--out", dataset)["objects"] == 0
    rows = fulmar.json("table", dataset, "objects")["rows"]
    assert [(row["label"], row["status"]) for row in rows[:3]] == [
        ("copepod", "predicted"),
        ("Cnidaria", "validated"),
        (FORMULA, "validated"),
    ]
    assert fulmar.rows("table", dataset, "frames") == before


@pytest.mark.parametrize(
    "source", ["ecotaxa/valid/backup_export", "planktoscope", "uvp6/UVP6_example.zip", "ifcb/v2"]
)
def test_real_samples_come_back_from_an_ecotaxa_archive(fulmar, export, data, tmp_path, source):
    first, second = tmp_path / "first.fulmar", tmp_path / "second.fulmar"
    fulmar.run("import", data(f"instruments/{source}"), "--out", first)
    archive = export(first, "ecotaxa", name="up.zip")
    ecotaxa_table(archive)
    fulmar.run("import", archive, "--out", second)
    before, after = (
        pd.DataFrame(fulmar.json("table", each, "objects")["rows"]).set_index("id").sort_index()
        for each in (first, second)
    )
    same = ["label", "status", "area_px", "esd_um", "depth_m", "latitude", "longitude", "weight"]
    pd.testing.assert_frame_equal(after[same], before[same])
    volumes = [fulmar.rows("table", each, "frames")[0]["volume_l"] for each in (first, second)]
    assert float(volumes[0] or 0) == pytest.approx(float(volumes[1] or 0))


def cf_complaints(file):
    """Offline: the checker looks LSIDs up only for variables with no other coordinates."""
    suite = CheckSuite()
    suite.checkers["cf:1.8"] = CF1_8Check
    results, errors = suite.run_all(suite.load_dataset(str(file)), ["cf:1.8"])["cf:1.8"]
    assert not errors

    def messages(result):
        own = result.msgs if result.value[0] < result.value[1] else []
        return own + [message for child in result.children for message in messages(child)]

    return [message for result in results for message in messages(result)]


@pytest.mark.parametrize(
    ("by", "feature"), [("depth:4", "profile"), ("time:30", "trajectory"), ("sample", "point")]
)
def test_netcdf_is_cf_and_has_the_tables_numbers(fulmar, export, dive, by, feature):
    out = export(dive, "netcdf", "--by", by, name="dive.nc")
    assert cf_complaints(out) == []
    table = pd.DataFrame(fulmar.json("table", dive, "concentration", "--by", by)["rows"])
    table = table[table.frames > 0]
    with xr.open_dataset(out) as file:
        assert file.featureType == feature
        assert np.abs(file.lon).min() > 179.99
        copepod = file.swap_dims(taxon="label").sel(label="copepod")
        assert copepod.taxon_name == "Copepoda"
        assert copepod.taxon_lsid == "urn:lsid:marinespecies.org:taxname:1080"
        for ours, theirs in [("concentration", "per_l"), ("concentration_high", "per_l_high")]:
            assert np.allclose(copepod[ours] / 1000, table[table.label == "copepod"][theirs])
        assert (file.total_count.sum(), file.volume.sum()) == (5, pytest.approx(0.002))
    with xr.open_dataset(out, group="objects") as objects:
        assert list(objects.esd_um.round()) == [200, 200, 600, 200, 200]
        assert objects.time[0] == np.datetime64("2020-04-23T01:30:15")


def test_netcdf_without_time_place_or_volume_has_counts_only(export, tmp_path):
    data = Builder(tmp_path / "crops.fulmar")
    data.object(data.sample("crops"))
    out = export(data.close(), "netcdf", name="crops.nc")
    assert cf_complaints(out) == []
    with xr.open_dataset(out) as file:
        assert file["count"].values.tolist() == [[1]]
        assert "concentration" not in file


def test_parquet_has_the_tables_rows_with_types_and_kept_columns(fulmar, export, dive):
    ours = parquet.read_table(export(dive, "parquet")).to_pandas()
    theirs = pd.DataFrame(fulmar.json("table", dive, "objects")["rows"])
    for name in ("id", "label", "status", "touches_border", "track", "depth_m", "score"):
        assert list(ours[name]) == list(theirs[name])
    assert list(ours.time) == list(pd.to_datetime(theirs.time))
    assert list(ours.Hue) == [1, 2, 3, 4, 5]
    assert ours.x_px.isna().all()


@pytest.mark.parametrize(
    ("options", "count"),
    [
        (["--label", "Copepoda"], 3),
        (["--status", "validated"], 2),
        (["--status", "predicted", "--score-from", "0.65"], 2),
        (["--size-from", "500"], 1),
        (["--time-from", "2020-04-23T01:31:00Z"], 2),
        (["--depth-to", "2"], 3),
        (["--depth-from", "100"], 0),
    ],
)
def test_filters(export, dive, options, count):
    assert parquet.read_table(export(dive, "parquet", *options)).num_rows == count


def test_a_depth_filter_looks_at_each_object_of_a_profile(fulmar, export, data, tmp_path):
    dataset = tmp_path / "uvp.fulmar"
    fulmar.run("import", data("instruments/uvp6/UVP6_example.zip"), "--out", dataset)
    depths = parquet.read_table(export(dataset, "parquet")).to_pandas().depth_m
    shallow = parquet.read_table(export(dataset, "parquet", "--depth-to", "220"))
    assert 0 < shallow.num_rows == (depths < 220).sum() < 15


def test_several_datasets_make_one_time_series(fulmar, export, dive, tmp_path):
    later = build_dive(tmp_path / "later.fulmar", "dive 2021", START + 365 * 86400)
    with xr.open_dataset(export([later, dive], "netcdf", "--by", "sample")) as file:
        assert list(file.time.dt.year) == [2020, 2021]
    assert len(ecotaxa_table(export([dive, later], "ecotaxa", name="both.zip"))[1]) == 10
    twin = build_dive(tmp_path / "twin.fulmar")
    said = fulmar.error("export", dive, twin, "--format", "ecotaxa", "--out", tmp_path / "x.zip")
    assert "earlier dataset" in said


def test_stats_have_a_row_for_each_empty_frame(export, dive):
    stats = pd.read_csv(export(dive, "stats"), parse_dates=["timestamp"])
    assert stats.timestamp.is_monotonic_increasing
    assert stats.timestamp.nunique() == 4
    assert list(stats.equivalent_diameter.fillna(0).round()) == [10, 10, 30, 0, 10, 10, 0]
    assert list(stats.iloc[0][["minr", "minc", "maxr", "maxc"]]) == [1, 2, 9, 12]
    assert list(stats.probability_copepod.dropna()) == [0.99, 1]


def test_class_folders_hold_the_stored_crops_and_stay_inside(fulmar, export, tmp_path):
    dataset = build_dive(tmp_path / "dive.fulmar")
    fulmar.run("taxonomy", "rename", dataset, "Krill", "../up")
    out = export(dataset, "folders")
    files = {file.relative_to(out).as_posix(): file.read_bytes() for file in out.glob("*/*")}
    assert len(files) == 5
    assert files["nauplius/o7.jpg"] == picture(2, "JPEG")
    assert files["_.._up/o10.png"] == picture(5)


def occurrences(file):
    """By event, name and status: the count and the abundance."""
    found = {}
    with DwCAReader(str(file)) as archive:
        assert archive.metadata.find("dataset/coverage//calendarDate").text == "2020-04-23"
        for event in archive:
            rows = [row.data for row in event.extensions]
            values = {
                (row[TERMS + "occurrenceID"], row[TERMS + "measurementType"].split()[0]): row[
                    TERMS + "measurementValue"
                ]
                for row in rows
                if TERMS + "measurementType" in row
            }
            for row in (row for row in rows if TERMS + "scientificName" in row):
                key = row[TERMS + "occurrenceID"]
                count, abundance = int(values[key, "Count"]), float(values[key, "Abundance"])
                assert row[TERMS + "occurrenceStatus"] == ("present" if count else "absent")
                status = row[TERMS + "identificationVerificationStatus"]
                found[event.id, row[TERMS + "scientificName"], status] = (count, abundance)
    return found


def test_darwin_core_tells_machine_from_people_and_absent_from_not_sought(export, dive):
    assert occurrences(export(dive, "dwca", "--by", "sample,depth:4")) == {
        ("dive_0-4m", "Copepoda", "PredictedByMachine"): (2, 2500),
        ("dive_0-4m", "Cnidaria", "PredictedByMachine"): (0, 0),
        ("dive_4-8m", "Copepoda", "ValidatedByHuman"): (1, 2000),
        ("dive_4-8m", "Krill", "ValidatedByHuman"): (1, 2000),
        ("dive_4-8m", "Cnidaria", "PredictedByMachine"): (0, 0),
        ("dive_8-12m", "Copepoda", "PredictedByMachine"): (0, 0),
        ("dive_8-12m", "Cnidaria", "PredictedByMachine"): (0, 0),
    }
    for narrowed in (["--status", "validated"], ["--min-score", "0.65"]):
        assert all(count for count, _ in occurrences(export(dive, "dwca", *narrowed)).values())


def test_darwin_core_events_and_biovolume(export, dive):
    archive = zipfile.ZipFile(export(dive, "dwca", "--title", "A <dive>", "--creator", "A B"))

    def rows(name):
        return list(csv.DictReader(io.StringIO(archive.read(name).decode()), delimiter="\t"))

    [event] = rows("event.txt")
    assert event["eventDate"] == "2020-04-23T01:30:15Z/2020-04-23T01:31:35Z"
    assert abs(float(event["decimalLongitude"])) == pytest.approx(180)
    assert (event["coordinateUncertaintyInMeters"], event["maximumDepthInMeters"]) == ("50", "9")
    biovolume = next(r for r in rows("extendedmeasurementorfact.txt") if "CVOLUKNB" in str(r))
    expected = 2.5 * math.pi / 6 * 0.24 * 0.16**2 / 0.002
    assert float(biovolume["measurementValue"]) == pytest.approx(expected)
    assert b"A &lt;dive&gt;" in archive.read("eml.xml")


def test_without_ids_only_what_is_spelt_like_a_taxon_is_published(export, tmp_path):
    dataset = build_dive(tmp_path / "dive.fulmar")
    for name, is_published in (("Sanderia", True), ("Sand", False), ("Unknown", False)):
        with closing(sqlite3.connect(dataset)) as database, database:
            database.execute("UPDATE taxa SET aphia_id = NULL")
            database.execute(
                "UPDATE taxa SET name = ? WHERE name IN ('Krill', 'Sanderia', 'Sand')", [name]
            )
        published = {key[1] for key in occurrences(export(dataset, "dwca", name=f"{name}.zip"))}
        assert (name in published) == is_published


def test_times_counted_from_1970_are_not_published_as_dates(fulmar, export, tmp_path):
    dataset = build_dive(tmp_path / "undated.fulmar", start=0)
    assert "a date" in fulmar.error("export", dataset, "--format", "dwca", "--out", tmp_path / "x")
    assert set(ecotaxa_table(export(dataset, "ecotaxa", name="up.zip"))[1].object_date) == {""}


def test_the_bundled_models_guesses_are_published_only_on_request(export, tmp_path):
    dataset = build_dive(tmp_path / "dive.fulmar", bundled=1)
    assert {key[2] for key in occurrences(export(dataset, "dwca"))} == {"ValidatedByHuman"}
    assert len(occurrences(export(dataset, "dwca", "--bundled-guesses"))) == 4
    sought = occurrences(export(dataset, "dwca", "--by", "frame", "--looked-for", "Cnidaria"))
    assert [key for key, (count, _) in sought.items() if not count] == [
        ("dive_f4", "Cnidaria", "ValidatedByHuman")
    ]


def test_ifdo_describes_images_that_carry_their_uuid(export, dive):
    out = export(dive, "ifdo", "--handle", "https://example.org/set", "--position-error", "30")
    described = iFDO.load(out / "ifdo.json")
    header = described.image_set_header
    assert (header.image_altitude_meters, header.image_latitude) == (-1, 63.5)
    assert len(described.image_set_items) == 5
    for name, item in described.image_set_items.items():
        file = out / header.image_set_local_path / name
        assert hashlib.sha256(file.read_bytes()).hexdigest() == item.image_hash_sha256
        inside = uuid.UUID(Image.open(file).getexif().get_ifd(0x8769)[0xA420])
        assert (str(inside), inside.version) == (item.image_uuid, 4)
        assert np.array(Image.open(file)).shape == (12, 16)
    assert item.image_annotations[0].labels[0].label == "Krill"
    assert item.image_datetime.isoformat().startswith("2020-04-23T01:31:15")


@pytest.mark.parametrize("kind", FORMATS)
def test_nothing_is_overwritten_or_left_behind(fulmar, dive, tmp_path, kind):
    taken = tmp_path / "taken"
    taken.write_text("mine")
    assert "exists" in fulmar.error("export", dive, "--format", kind, "--out", taken)
    assert "dataset" in fulmar.error("export", dive, "--format", kind, "--out", dive, "--overwrite")
    fulmar.run("export", dive, "--format", kind, "--out", tmp_path / "new")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["new", "taken"]
    assert taken.read_text() == "mine"


def test_processed_frames_export_with_their_pixels_and_masks(fulmar, export, tmp_path):
    frames, dataset = tmp_path / "frames", tmp_path / "run.fulmar"
    size = ["--width", "400", "--height", "300", "--objects", "4", "--shapes", "discs"]
    fulmar.run("simulate", "frames", "--out", frames, "--frames", "8", *size)
    fulmar.run("process", frames, "--out", dataset, "--config", frames / "config.toml")
    objects = fulmar.rows("table", dataset, "objects")
    out = export(dataset, "coco")
    coco = json.loads((out / "annotations.json").read_text())
    assert len(coco["annotations"]) == len(objects) > 10
    name = coco["images"][0]["file_name"]
    raw = np.load((frames / name).with_suffix(".silc"))
    assert np.array_equal(np.array(Image.open(out / "images" / name)), raw)
    stats = pd.read_csv(export(dataset, "stats"))
    assert stats.solidity.dropna().between(0.8, 1).all()
    again = tmp_path / "again.fulmar"
    fulmar.run("import", export(dataset, "stats", name="run-STATS.csv"), "--out", again)
    ours, theirs = (
        [float(r["esd_px"]) for r in x] for x in (objects, fulmar.rows("table", again, "objects"))
    )
    assert theirs == pytest.approx(ours)
