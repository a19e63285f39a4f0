"""Abundance corrected for classifier error, on a bloom whose truth is known."""

import csv
import io
import random
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import netCDF4
import pytest
from results_data import Builder

DAY = 86400
START = 19998 * DAY
LITRES = 10
# Each day's true counts. A fifth of the diatoms are taken for copepods, and a tenth the other way.
TRUTH = [{"Calanus": 200, "Diatoma": diatoms} for diatoms in (50, 400, 3000, 300)]
MISTAKEN = {"Calanus": ("Diatoma", 0.1), "Diatoma": ("Calanus", 0.2)}
DIAMETERS_PX = {"Calanus": 100, "Diatoma": 5}


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    made = Builder(tmp_path_factory.mktemp("bloom") / "d.fulmar")
    chance = random.Random(1)
    truths = {}
    for day, counts in enumerate(TRUTH):
        place = {"time": START + day * DAY + 1, "latitude": 63.5, "longitude": 10.4}
        sample = made.sample(f"day{day}", volume_l=LITRES, pixel_size_um=10, **place)
        for name, count in counts.items():
            other, rate = MISTAKEN[name]
            for number in range(count):
                wrong = number < rate * count
                score = chance.uniform(0.5, 0.9 if wrong else 1)
                esd_px = DIAMETERS_PX[name] * (0.8 + 0.1 * (number % 5))
                axes = {"major_px": esd_px, "minor_px": esd_px}
                made.object(sample, other if wrong else name, score, esd_px, **axes)
                truths[f"o{made.serial}"] = name
    return made.close(), truths


@pytest.fixture
def dataset(survey, tmp_path):
    return Path(shutil.copy(survey[0], tmp_path))


@pytest.fixture
def answer(fulmar, survey, dataset):
    def give(names):
        table = dataset.with_suffix(".csv")
        table.write_text("id,label\n" + "".join(f"{name},{survey[1][name]}\n" for name in names))
        fulmar.run("label", dataset, "--file", table)

    return give


def draw(fulmar, dataset, *options, count=600):
    fulmar.run("subsample", dataset, "--count", count, *options)
    return [row["id"] for row in fulmar.rows("queue", dataset, "random")]


def copepods(fulmar, dataset, *options):
    rows = fulmar.rows("table", dataset, "concentration", "--by", "time:1d", *options)
    return [row for row in rows if row["label"] == "Calanus"]


def column(rows, name="per_l"):
    return [float(row[name]) for row in rows]


def published(archive, taxon, quantity):
    """Summed over the events and occurrences of a Darwin Core Archive."""
    with zipfile.ZipFile(archive) as files:
        (name,) = (name for name in files.namelist() if "easurement" in name)
        facts = csv.DictReader(io.StringIO(files.read(name).decode()), delimiter="\t")
        return sum(
            float(fact["measurementValue"])
            for fact in facts
            if taxon in fact["occurrenceID"].lower() and quantity in fact["measurementType"]
        )


def mistakes(fulmar, dataset, truths):
    return [
        r["id"] for r in fulmar.rows("table", dataset, "objects") if r["label"] != truths[r["id"]]
    ]


def test_a_false_bloom_of_copepods_is_corrected_everywhere(fulmar, dataset, answer, tmp_path):
    plain = column(copepods(fulmar, dataset))
    assert plain == [19, 26, 78, 24]
    answer(draw(fulmar, dataset))
    rows = copepods(fulmar, dataset)
    assert {row["rule"] for row in rows} == {"corrected"}
    assert sum(abs(value - 20) for value in column(rows)) < sum(abs(v - 20) for v in plain) / 4
    assert all(float(row["per_l_low"]) < 20 < float(row["per_l_high"]) for row in rows)
    assert column(copepods(fulmar, dataset, "--uncorrected")) == column(rows, "per_l_uncorrected")
    assert column(copepods(fulmar, dataset, "--label", "Calanus")) == column(rows)
    assert column(copepods(fulmar, dataset, "--sample", "day2")) == column(rows)[2:3]
    assert copepods(fulmar, dataset, "--min-score", 0.6)[0]["rule"] == "score>=0.6"
    every = fulmar.rows("table", dataset, "concentration")
    assert column(every)[0] == pytest.approx(sum(column(every)[1:])) == 4550 / 40

    fulmar.run(
        "export", dataset, "--format", "netcdf", "--by", "sample", "--out", tmp_path / "d.nc"
    )
    with netCDF4.Dataset(tmp_path / "d.nc") as file:
        assert list(file["corrected_share"][:]) == pytest.approx([1] * 4)
        assert list(file["concentration"][0] / 1000) == pytest.approx(column(rows))
    fulmar.run("export", dataset, "--format", "dwca", "--out", tmp_path / "d.zip")
    assert published(tmp_path / "d.zip", "calanus", "Abundance") / 1000 == pytest.approx(
        sum(column(rows))
    )


def test_biomass_is_corrected_by_each_object_s_size(fulmar, dataset, answer, survey, tmp_path):
    def biomass(*options):
        rows = fulmar.rows("table", dataset, "biomass", *options)
        return {row["label"]: row for row in rows}

    plain = biomass()
    answer(draw(fulmar, dataset))
    corrected = biomass()
    assert biomass("--uncorrected")["Diatoma"]["rule"] == "top_class"
    alone = biomass("--label", "Diatoma")
    assert alone["Diatoma"]["carbon_ug_per_l"] == corrected["Diatoma"]["carbon_ug_per_l"]
    fulmar.run("export", dataset, "--format", "dwca", "--out", tmp_path / "d.zip")
    answer(survey[1])
    truth = biomass("--uncorrected")
    assert float(plain["Diatoma"]["biovolume_mm3_per_l"]) > 100 * float(
        truth["Diatoma"]["biovolume_mm3_per_l"]
    )
    for label, row in corrected.items():
        assert (row["rule"], row["corrected_share"]) == ("corrected", "1")
        for name in ("biovolume_mm3_per_l", "carbon_ug_per_l"):
            true = float(truth[label][name])
            assert float(row[name]) == pytest.approx(true, rel=0.05), (label, name)
            assert float(row[name + "_low"]) < true < float(row[name + "_high"])
    assert published(tmp_path / "d.zip", "diatoma", "Biovolume") / 1000 / len(
        TRUTH
    ) == pytest.approx(float(truth["Diatoma"]["biovolume_mm3_per_l"]), rel=0.05)


def test_the_report_says_that_it_is_corrected(fulmar, dataset, answer, page):
    answer(draw(fulmar, dataset))
    fulmar.run("report", dataset)
    page.goto(dataset.with_suffix(".html").as_uri())
    assert page.get_by_text("by a random subsample, which covers 100").count() > 0


def test_labels_picked_by_eye_are_no_random_sample(fulmar, dataset, answer, survey):
    draw(fulmar, dataset)
    answer(mistakes(fulmar, dataset, survey[1]))
    assert {row["rule"] for row in copepods(fulmar, dataset)} == {"top_class"}


def test_later_labels_models_and_merging_change_nothing(fulmar, dataset, answer, survey, tmp_path):
    answer(draw(fulmar, dataset))
    before = column(copepods(fulmar, dataset))
    answer(mistakes(fulmar, dataset, survey[1])[::2])
    assert column(copepods(fulmar, dataset)) == before
    with closing(sqlite3.connect(dataset)) as database, database:
        database.execute("UPDATE predictions SET taxon_id = 1, score = 0.99")
    assert column(copepods(fulmar, dataset)) == before
    other = Builder(tmp_path / "other.fulmar")
    other.object(other.sample("later", volume_l=1, time=START + 9 * DAY), "Calanus")
    other.database.execute("UPDATE objects SET name = 'another'")
    fulmar.run("merge", other.close(), dataset, "--out", tmp_path / "both.fulmar")
    merged = copepods(fulmar, tmp_path / "both.fulmar")
    assert column(merged) == pytest.approx([*before, 1])
    assert merged[-1]["rule"] == "top_class"
    answer(survey[1])
    assert column(copepods(fulmar, dataset)) == pytest.approx([20] * 4)


def test_only_the_unbroken_beginning_of_the_queue_counts(fulmar, dataset, answer, survey):
    queue = draw(fulmar, dataset)
    answer(queue[:200])
    begun = column(copepods(fulmar, dataset))
    wrong = set(mistakes(fulmar, dataset, survey[1]))
    answer(name for name in queue[220:] if name in wrong)
    assert fulmar.json("subsample", dataset)["used"] == 200
    assert column(copepods(fulmar, dataset)) == begun
    assert fulmar.json("subsample", dataset, "--count", 700)["added"] == 100
    assert [row["id"] for row in fulmar.rows("queue", dataset, "random")][:20] == queue[200:220]


def test_it_is_never_stretched_to_another_period(fulmar, dataset, answer):
    answer(draw(fulmar, dataset, "--time-to", START + 2 * DAY, count=200))
    rows = copepods(fulmar, dataset)
    assert [row["rule"] for row in rows] == ["corrected"] * 2 + ["top_class"] * 2
    assert column(rows)[2:] == [78, 24]
    total = fulmar.rows("table", dataset, "concentration")[0]
    assert (total["rule"], float(total["corrected_share"])) == (
        "partly_corrected",
        pytest.approx(850 / 4550),
    )
    answer(draw(fulmar, dataset, count=300))
    assert column(copepods(fulmar, dataset))[:2] == column(rows)[:2]
    assert column(copepods(fulmar, dataset))[2] < 40


def test_what_cannot_be_drawn_is_refused(fulmar, dataset):
    assert "fulmar subsample" in fulmar.error("queue", dataset, "random")
    too_few = fulmar.error("subsample", dataset, "--count", 40, "--by", "sample", status=2)
    assert "at least 100" in too_few
    assert "no unlabelled objects" in fulmar.error("subsample", dataset, "--sample", "none")
