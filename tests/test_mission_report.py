import sqlite3
from contextlib import closing

import numpy as np
import pytest
from playwright.sync_api import expect
from results_data import Builder


@pytest.fixture(scope="module")
def mission(fulmar, tmp_path_factory):
    dataset = tmp_path_factory.mktemp("mission") / "m.fulmar"
    hours = "--hours=1.5", "--survey-hours=0.5"
    result = fulmar.json("simulate", "mission", "--seed=3", *hours, "--out", dataset)
    fulmar.run("report", dataset)
    return dataset.with_suffix(".html").as_uri(), result


def test_the_report_agrees_with_the_mission(mission, page):
    address, result = mission
    page.goto(address)
    distance = page.locator("#track .stat strong").nth(1).inner_text()
    assert float(distance.split()[0]) == pytest.approx(result["distance_m"] / 1000, rel=0.1)
    assert (
        page.locator("#strategies .stat strong").first.inner_text()
        == f"{result['target_organisms']:,}"
    )
    assert "lawnmower" in page.inner_text("#strategies")
    assert page.locator("#map [aria-pressed=true]").inner_text() == result["label"]
    assert page.locator("#water .chart").count() == 4
    assert page.locator("#currents [aria-label=vector] path").count() > 50


def test_the_map_moves_through_time_and_the_scene_turns(mission, page):
    page.goto(mission[0])
    for control, picture in ("#map input", "#map .chart"), (".scene", ".scene .chart"):
        before = page.locator(picture).first.inner_html()
        page.locator(control).press("ArrowRight")
        expect(page.locator(picture).first).not_to_have_js_property("innerHTML", before)
    assert "forecast" in page.inner_text("#map output")


def test_a_cast_in_one_place_shows_its_water_and_no_track(fulmar, page, tmp_path):
    data = Builder(tmp_path / "cast.fulmar")
    data.object(data.frame(data.sample("cast"), time=0, depth_m=1, volume_l=1), "copepod")
    steady = {"latitude": 60, "longitude": 5, "temperature_c": 10, "salinity_psu": 35}
    with closing(sqlite3.connect(dataset := data.close())) as database, database:
        for second, depth in enumerate(np.linspace(0, 3, 200)):
            for name, value in (steady | {"depth_m": depth}).items():
                database.execute("INSERT INTO readings VALUES (?, ?, ?)", (name, second, value))
    fulmar.run("report", dataset)
    page.goto((tmp_path / "cast.html").as_uri())
    assert page.locator("#track, #map, #currents").count() == 0
    page.locator("#water .chart").nth(2).hover()
    expect(page.locator("#water [aria-label=tip]").nth(2)).to_contain_text("26.95")  # As in gsw.
