import math

import pytest
from results_data import Builder
from scipy.stats import chi2

START = 1587633600  # 2020-04-23T09:20:00Z


def column(rows, name, **where):
    chosen = [row for row in rows if all(row[key] == value for key, value in where.items())]
    return [float(row[name]) if row[name] else None for row in chosen]


@pytest.fixture
def dive(tmp_path):
    """Down through 1, 3, 5, 7 m and up again; frames of 0.5 L, of which the two at 5 m failed."""
    data = Builder(tmp_path / "dive.fulmar")
    crustacea = data.add("taxa", name="Crustacea", rank="subphylum")
    data.taxon("copepod", parent_id=crustacea)
    data.taxon("krill", parent_id=crustacea)
    data.taxon("jelly")
    sample = data.sample("dive", pixel_size_um=20)
    frames = [
        data.frame(
            sample,
            time=START + 30 * index,
            depth_m=depth,
            volume_l=0.5,
            status="overcrowded" if depth == 5 else "ok",
        )
        for index, depth in enumerate([1, 3, 5, 7, 5, 3, 1])
    ]
    data.object(frames[0], score=0.99, weight=1.5)
    data.object(frames[0], score=0.6)
    data.object(frames[1], score=0.5, validated="krill", esd_px=40)
    data.object(frames[2])
    return data.close()


@pytest.fixture
def hauls(tmp_path):
    data = Builder(tmp_path / "nets.fulmar")
    for name, fraction, count in [("A_large", 1 / 4, 3), ("B", 1, 10), ("A_small", 1 / 64, 2)]:
        haul = "A" if "_" in name else None
        sample = data.sample(name, haul=haul, volume_l=200, subsample_fraction=fraction, time=START)
        for _ in range(count):
            data.object(sample)
    data.object(data.sample("beads", volume_l=1, status="bead"))
    data.object(data.sample("unknown"))
    return data.close()


def test_concentration_counts_empty_frames_and_not_failed_ones(fulmar, dive):
    result = fulmar.json("table", dive, "concentration")
    rows = {row["label"]: row for row in result["rows"]}
    assert (rows["all"]["count"], rows["all"]["volume_l"]) == (3, 2.5)
    assert rows["copepod"]["per_l"] == 1
    assert rows["krill"]["validated_share"] == 1
    assert rows["jelly"]["per_l"] == 0
    assert rows["jelly"]["per_l_high"] == pytest.approx(-math.log(0.025) / 2.5)
    assert (rows["all"]["model"], rows["all"]["rule"]) == ("net@abababab", "top_class")
    assert result["left_out"] == "2 overcrowded"


def test_depth_bins_tell_missing_data_from_zero(fulmar, dive):
    rows = fulmar.rows("table", dive, "concentration", "--by", "depth:2")
    assert column(rows, "depth_from_m", label="all") == [0, 2, 4, 6]
    assert column(rows, "per_l", label="all") == [2.5, 1, None, 0]
    assert column(rows, "frames_left_out", label="all") == [0, 0, 2, 0]


def test_several_groupings(fulmar, dive):
    rows = fulmar.rows("table", dive, "concentration", "--by", "profile,depth:4")
    assert column(rows, "per_l", label="all", direction="down") == [3.5, 0]
    assert column(rows, "per_l", label="all", direction="up") == [0, None]
    rows = fulmar.rows("table", dive, "concentration", "--by", "time:2min", "--by", "depth:10")
    assert rows[-1]["time_from"] == "2020-04-23T09:22:00Z"
    assert column(rows, "volume_l", label="all") == [1.5, 1]


def test_min_score_spares_a_persons_label(fulmar, dive):
    rows = fulmar.rows("table", dive, "concentration", "--min-score", 0.95)
    counts = {row["label"]: int(row["count"]) for row in rows}
    assert counts == {"all": 3, "copepod": 1, "jelly": 0, "krill": 1, "unclassified": 1}
    assert rows[0]["rule"] == "score>=0.95"


@pytest.mark.parametrize("level", ["Subphylum", 1])
def test_any_level_of_the_taxonomy(fulmar, dive, level):
    rows = fulmar.rows("table", dive, "concentration", "--level", level)
    assert {row["label"]: int(row["count"]) for row in rows} == {
        "all": 3,
        "Crustacea": 3,
        "jelly": 0,
    }


def test_filters_on_water_narrow_the_volume_and_others_do_not(fulmar, dive):
    [total, *_] = fulmar.rows("table", dive, "concentration", "--depth-from", 2)
    assert (total["count"], total["volume_l"]) == ("1", "1.5")
    [total, _] = fulmar.rows("table", dive, "concentration", "--label", "krill")
    assert (total["count"], total["volume_l"]) == ("1", "2.5")


def test_objects_and_frames(fulmar, dive):
    objects = fulmar.rows("table", dive, "objects")
    assert column(objects, "esd_um") == [200, 200, 800]
    assert [row["status"] for row in objects] == ["predicted", "predicted", "validated"]
    frames = fulmar.rows("table", dive, "frames")
    assert column(frames, "objects") == [2, 1, 0, 0, 0, 0, 0]
    assert column(frames, "volume_l", status="overcrowded") == [0, 0]
    assert len(fulmar.rows("table", dive, "objects", "--include-left-out")) == 4


def test_sizes_use_each_objects_own_volume(fulmar, dive):
    result = fulmar.json("table", dive, "sizes")
    assert len(result["rows"]) == 52
    assert result["d50_um"] == pytest.approx(800)
    microlitres = math.pi / 6 * (2.5 * 200**3 + 800**3) * 1e-9
    assert sum(row["ul_per_l"] for row in result["rows"]) == pytest.approx(microlitres / 2.5)


def test_size_fractions_of_a_haul_add_up(fulmar, hauls):
    rows = fulmar.rows("table", hauls, "concentration", "--by", "sample")
    assert column(rows, "per_l", label="all", sample="A") == [(3 * 4 + 2 * 64) / 200]
    assert column(rows, "per_l_high", label="all", sample="B") == [
        pytest.approx(chi2.ppf(0.975, 22) / 2 / 200)
    ]
    assert column(rows, "per_l", label="all", sample="unknown") == [None]
    result = fulmar.json("table", hauls, "concentration")
    assert (result["volume_l"], result["left_out"]) == (400, "1 bead, 1 no_volume")


def test_several_datasets(fulmar, dive, hauls):
    rows = fulmar.rows(
        "table", dive, hauls, "concentration", "--by", "time:year", "--label", "krill"
    )
    assert column(rows, "volume_l", label="krill") == [402.5]
    assert "twice" in fulmar.error("table", dive, dive, "frames", status=2)


def test_without_a_calibration_sizes_stay_in_pixels(fulmar, tmp_path):
    data = Builder(tmp_path / "raw.fulmar")
    data.object(data.frame(data.sample("video")), esd_px=12)
    dataset = data.close()
    assert fulmar.json("table", dataset, "sizes")["d50_px"] == pytest.approx(12)
    assert "--pixel-size" in fulmar.error("table", dataset, "concentration")
    assert "--nav" in fulmar.error("table", dataset, "sizes", "--by", "depth:1")


def test_mistakes_are_named(fulmar, dive):
    assert "concentration" in fulmar.error("table", dive, status=2)
    assert "depth:0" in fulmar.error("table", dive, "sizes", "--by", "depth:0", status=2)
    assert "copepod" in fulmar.error("table", dive, "sizes", "--label", "copepods")
    assert "subphylum" in fulmar.error("table", dive, "sizes", "--level", "genus")
    assert "dive" in fulmar.error("table", dive, "sizes", "--sample", "other")


def test_repeated_sightings_do_not_narrow_the_interval(fulmar, tmp_path):
    data = Builder(tmp_path / "slow.fulmar")
    sample = data.sample("mooring")
    for _ in range(5):
        first = data.object(data.frame(sample, volume_l=0.1))
        for _ in range(9):
            data.object(data.frame(sample, volume_l=0.1), track=first)
    [total, _] = fulmar.json("table", data.close(), "concentration")["rows"]
    assert (total["count"], total["individuals"], total["per_l"]) == (50, 5, pytest.approx(10))
    assert total["per_l_high"] == pytest.approx(chi2.ppf(0.975, 12) / 2 / 0.5, rel=0.02)


def test_objects_are_listed_by_their_own_depth(fulmar, tmp_path):
    data = Builder(tmp_path / "cast.fulmar")
    sample = data.sample("cast", depth_from_m=0, depth_to_m=200)
    for depth in (10, 100, 190):
        data.object(sample, depth_m=depth)
    rows = fulmar.rows("table", data.close(), "objects", "--depth-from", 150)
    assert column(rows, "depth_m") == [190]
