"""`simulate mission`, `map` and `plan`."""

import itertools
import json
import math
import shutil
import sqlite3
from datetime import datetime
from xml.etree import ElementTree as ET

import netCDF4
import numpy as np
import pytest
from test_currents import START, survey

LABEL = "jelly"
SEED = 5


def offset_m(start, end):
    north = (float(end["latitude"]) - float(start["latitude"])) * 111_470
    east = (float(end["longitude"]) - float(start["longitude"])) * 49_800
    return east, north


def edited(dataset, folder, *statements):
    copy = shutil.copy(dataset, folder / "edited.fulmar")
    database = sqlite3.connect(copy)
    database.executescript(";".join(statements))
    database.close()
    return copy


@pytest.fixture(scope="module")
def mission(fulmar, tmp_path_factory):
    dataset = tmp_path_factory.mktemp("mission") / "mission.fulmar"
    facts = fulmar.json("simulate", "mission", "--seed", SEED, "--hours", 3.5, "--out", dataset)
    return dataset, facts


@pytest.fixture(scope="module")
def dataset(mission):
    return mission[0]


def test_adaptive_beats_the_lawnmower_within_the_limits(fulmar, mission):
    _, adaptive = mission
    arguments = ["simulate", "mission", "--seed", SEED, "--hours", 3.5]
    lawnmower = fulmar.json(*arguments, "--strategy", "lawnmower")
    assert adaptive["label"] == LABEL
    assert adaptive["target_organisms"] > 1.5 * lawnmower["target_organisms"]
    assert adaptive["limit_violations"] == lawnmower["limit_violations"] == 0
    assert adaptive["near_track_rmse_log"] < 0.7 * adaptive["near_track_constant_rmse_log"]
    assert fulmar.json(*arguments) == adaptive  # Recording changes nothing.


def test_map_writes_hotspots_and_a_grid_that_agree(fulmar, dataset, tmp_path):
    grid, places = tmp_path / "map.nc", tmp_path / "hotspots.geojson"
    options = ["--out", grid, "--out", places, "--grid-size", 150, "--threshold", 3]
    rows = fulmar.rows("map", dataset, "--label", LABEL.upper(), *options)
    best = rows[0]
    expected = [float(row["expected_per_l"]) for row in rows]
    assert expected == sorted(expected, reverse=True)
    point = json.loads(places.read_text())["features"][0]["geometry"]["coordinates"]
    assert point == [float(best["longitude"]), float(best["latitude"])]
    with netCDF4.Dataset(grid) as file:
        place = tuple(
            abs(file[axis][:] - float(best[column])).argmin()
            for axis, column in [("depth", "depth_m"), ("latitude",) * 2, ("longitude",) * 2]
        )
        assert file["probability"][0, 0][place] > 0.9
        assert file["mean_per_l"][0, 0][place] == pytest.approx(expected[0], rel=0.5)
        assert file["log_sd"][0, 0][place] < file["log_sd"][0, 0].max()
        assert file["temperature_c"][0, 0].mean() == pytest.approx(9.5, abs=0.2)
        assert file["temperature_c"][0, -1].mean() == pytest.approx(6.5, abs=0.2)
    assert "exists" in fulmar.error("map", dataset, "--out", grid)


def test_the_forecast_moves_with_the_current(fulmar, dataset):
    arguments = ["map", dataset, "--label", LABEL, "--current", "0.1,-0.05", "--hotspots", 1]
    now, later = fulmar.rows(*arguments)[0], fulmar.rows(*arguments, "--at", "+1h")[0]
    assert offset_m(now, later) == pytest.approx((360, -180), abs=60)
    assert float(later["position_sd_m"]) > float(now["position_sd_m"])
    assert "outside the survey" in fulmar.error("map", dataset, "--at", "2031-01-01", status=2)


def test_the_forecast_moves_with_a_current_log(fulmar, data, dataset, tmp_path):
    def drift_m(log, start):
        """In the half hour after the survey, which is moved to the time of the log."""
        first = datetime.fromisoformat(fulmar.json("summary", dataset)["first_time"])
        shift_s = (start - first).total_seconds()
        moved = edited(dataset, tmp_path, f"UPDATE frames SET time = time + {shift_s}")
        arguments = ["map", moved, "--label", LABEL, "--currents", log, "--hotspots", 1]
        return offset_m(*(fulmar.rows(*arguments, "--at", at)[0] for at in ("+0h", "+0.5h")))

    steady = survey(tmp_path, lambda *_: np.array([0.1, -0.2]), seconds=range(0, 12800, 8))
    assert drift_m(steady, START) == pytest.approx((180, -360), abs=40)
    assert "it runs from 2024-05-01" in fulmar.error("map", dataset, "--currents", steady)
    # This water goes north at about 0.1 m/s. The log is of another track, so only roughly.
    east, north = drift_m(data("ocean/adcp.adc"), datetime.fromisoformat("2014-12-19T17:20Z"))
    assert abs(east) < north and 90 < north < 400


def test_map_says_what_it_lacks(fulmar, dataset, tmp_path):
    def message(*statements, status=1):
        copy = edited(dataset, tmp_path, *statements)
        return fulmar.run("map", copy, "--label", LABEL, status=status).stderr

    assert "Its classes are: copepod" in fulmar.error("map", dataset, "--label", "whale")
    assert "no sightings of jelly" in message("UPDATE predictions SET taxon_id = 1")
    assert "--nav" in message("UPDATE frames SET latitude = NULL")
    assert "--path-length" in message("UPDATE frames SET volume_l = NULL")
    assert "the current is unknown" in message("DELETE FROM readings", status=0)


def test_plan_keeps_its_limits_and_ends_at_home(fulmar, dataset, tmp_path):
    south, north, west, east = 63.484, 63.492, 10.312, 10.330
    zone = f"{south},{west},{north},{west},{north},{east},{south},{east}"
    limits = ["--hours", 1.5, "--max-depth", 25, "--max-pitch", 10, "--keep-out", zone]
    files = ["--out", tmp_path / "route.gpx", "--out", tmp_path / "route.geojson"]
    route = fulmar.rows("plan", dataset, "--label", LABEL, *limits, *files)
    start, end = (datetime.fromisoformat(route[index]["time"]) for index in (0, -1))
    assert 4500 < (end - start).total_seconds() <= 5400
    assert math.hypot(*offset_m(route[0], route[-1])) < 50
    assert "hotspot" in {point["phase"] for point in route}
    for before, after in itertools.pairwise(route):
        assert float(after["depth_m"]) <= 25
        dive_m = abs(float(after["depth_m"]) - float(before["depth_m"]))
        assert math.degrees(math.atan2(dive_m, math.hypot(*offset_m(before, after)))) <= 10
        for share in range(20):
            latitude, longitude = (
                float(before[axis]) + (float(after[axis]) - float(before[axis])) * share / 20
                for axis in ("latitude", "longitude")
            )
            assert not (south < latitude < north and west < longitude < east)
    points = ET.parse(tmp_path / "route.gpx").findall(".//{*}rtept")
    line = json.loads((tmp_path / "route.geojson").read_text())["features"][0]["geometry"]
    assert len(points) == len(line["coordinates"]) == len(route)
    assert float(points[9].find("{*}ele").text) == -float(route[9]["depth_m"])


def test_plan_refuses_what_is_unsafe(fulmar, dataset, tmp_path):
    out = tmp_path / "route.gpx"
    plan = ["plan", dataset, "--label", LABEL, "--out", out]
    bow_tie = "63.47,10.29,63.53,10.41,63.53,10.29,63.47,10.41"
    assert "crosses itself" in fulmar.error(*plan, "--area", bow_tie, status=2)
    assert "cannot get home" in fulmar.error(*plan, "--home", "63.52,10.39", "--hours", 0.3)
    assert "outside the area" in fulmar.error(*plan, "--start", "63.4,10.3")
    assert "too strong" in fulmar.error(*plan, "--current", "1.6,0", "--start", "63.5,10.35")
    zones = tmp_path / "zones.geojson"
    zones.write_text('{"type": "Polygon", "coordinates": [[[10.3, 63.4], [10.4, 63.5]]]}')
    assert "zones.geojson: " in fulmar.error(*plan, "--zones", zones)
    assert not out.exists()


def test_rendered_frames_go_through_imaging_and_classifier(fulmar, tmp_path):
    dataset = tmp_path / "frames.fulmar"
    facts = fulmar.json(
        "simulate", "mission", "--frames", "--seed", 3, "--hours", 0.2, "--out", dataset
    )
    assert facts["limit_violations"] == 0
    copepods = [
        row for row in fulmar.rows("table", dataset, "objects") if row["label"] == "copepod"
    ]
    assert len(copepods) > 0.3 * facts["target_organisms"] > 10
    assert all(float(row["area_px"]) > 0 for row in copepods)
