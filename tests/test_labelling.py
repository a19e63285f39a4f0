"""Clusters, queues, labels from tables and trait tags, from the command line."""

import collections
import csv
import shutil
from pathlib import Path

import pytest
from results_data import Builder, sql

KINDS = ("chaetognath_sagitta", "copepod_calanoid", "protist_other", "trichodesmium_puff")


@pytest.fixture(scope="module")
def unlabelled(fulmar, data, tmp_path_factory):
    """Real crops of four kinds, named after them, with no label or prediction."""
    folder = tmp_path_factory.mktemp("crops")
    (folder / "images").mkdir()
    for kind in KINDS:
        for number, file in enumerate(sorted(data(f"ndsb/test/{kind}").iterdir())[:40]):
            shutil.copy(file, folder / "images" / f"{kind}-{number}.jpg")
    fulmar.run("import", folder / "images", "--out", folder / "d.fulmar")
    fulmar.run("cluster", folder / "d.fulmar", "--model", "bundled", "--threads", 1)
    return folder / "d.fulmar"


@pytest.fixture
def dataset(unlabelled, tmp_path):
    return Path(shutil.copy(unlabelled, tmp_path))


def kind_of(row):
    return Path(row["source"]).name.split("-")[0]


def statuses(fulmar, dataset):
    return collections.Counter(row["status"] for row in fulmar.rows("table", dataset, "objects"))


def test_clusters_are_pure_and_predict_nothing(fulmar, dataset):
    rows = fulmar.rows("cluster", dataset)
    assert rows == fulmar.rows("cluster", dataset, "--threads", 1)
    assert statuses(fulmar, dataset) == {"unclassified": 160}
    members = collections.defaultdict(collections.Counter)
    for row in rows:
        members[row["cluster"]][kind_of(row)] += 1
    members.pop("", None)
    assert sum(max(kinds.values()) for kinds in members.values()) > 140
    assert len(members) < 10
    first = fulmar.rows("cluster", dataset, "--summary")[0]
    assert int(first["objects"]) == members["1"].total()
    assert len(fulmar.rows("table", dataset, "objects", "--cluster", 1)) == members["1"].total()


def test_look_alikes_are_found_and_lie_together(fulmar, dataset, tmp_path):
    rows = fulmar.rows(
        "similar", dataset, "--to", f"{KINDS[1]}-3.jpg", "--count", 10, "--crops", tmp_path / "seen"
    )
    assert rows[0]["source"].endswith(f"{KINDS[1]}-3.jpg")
    assert float(rows[0]["likeness"]) == pytest.approx(1, abs=0.01)
    assert {kind_of(row) for row in rows} == {KINDS[1]}
    assert len(list((tmp_path / "seen").glob("*.png"))) == 10
    assert 'no object "nothing"' in fulmar.error("similar", dataset, "--to", "nothing")
    points = [
        (complex(float(r["x"]), float(r["y"])), kind_of(r)) for r in fulmar.rows("layout", dataset)
    ]
    alike = [sorted(points, key=lambda p: abs(p[0] - at))[1][1] == kind for at, kind in points]
    assert sum(alike) > 145


def test_the_experts_loop(fulmar, dataset, tmp_path):
    rows = fulmar.rows("queue", dataset, "uncertain", "--count", 12)
    assert {kind_of(row) for row in rows} == set(KINDS)
    for row in rows[:-1]:
        row["label"] = kind_of(row)
    with (tmp_path / "answers.csv").open("w") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows(rows)
    done = fulmar.json("label", dataset, "--file", tmp_path / "answers.csv", "--person", "A")
    assert (done["changes"], done["rows_left_empty"]) == (11, 1)
    (event,) = fulmar.rows("history", dataset, "--object", rows[0]["id"])
    assert (event["person"], event["picked"], event["inferred"]) == ("A", "model", "false")
    later = fulmar.rows("queue", dataset, "uncertain")
    assert len(later) == 149
    grown = fulmar.rows("similar", dataset, "--to-label", KINDS[0], "--unlabelled", "--count", 25)
    assert {kind_of(row) for row in grown} == {KINDS[0]}

    whole = fulmar.json("label", dataset, "--cluster", 1, "--label", "first", "--person", "A")
    assert statuses(fulmar, dataset)["validated"] == 11 + whole["changes"] > 30
    fulmar.run("undo", dataset, "--person", "A")
    assert statuses(fulmar, dataset)["validated"] == 11
    assert "nothing to undo" in fulmar.error("undo", dataset, "--person", "B")
    assert [row["undone"] for row in fulmar.rows("history", dataset)] == ["false", "true", "false"]


def test_a_table_with_a_bad_row_stores_nothing(fulmar, dataset, tmp_path):
    (tmp_path / "t.csv").write_text(f"file,label\n{KINDS[0]}-1.jpg,worm\nmissing.jpg,worm\n")
    assert "t.csv: line 3" in fulmar.error("label", dataset, "--file", tmp_path / "t.csv")
    assert statuses(fulmar, dataset) == {"unclassified": 160}


def test_predictions_in_a_table_of_objects_do_not_become_labels(fulmar, dataset, tmp_path):
    fulmar.run("predict", dataset, "--threads", 1)
    assert sql(dataset, "SELECT count(*) FROM embeddings") == [(160,)]
    (tmp_path / "t.csv").write_text(fulmar.run("table", dataset, "objects").stdout)
    assert fulmar.json("label", dataset, "--file", tmp_path / "t.csv")["changes"] == 0


def test_tags_are_reported_as_prevalence(fulmar, tmp_path):
    made = Builder(tmp_path / "d.fulmar")
    sample = made.sample("s")
    for number in range(40):
        key = made.object(sample, "copepod" if number < 20 else "diatom")
        score = 0.9 if number < 6 else 0.1
        made.add("tag_predictions", object_id=key, tag="eggs", model_id=made.model, score=score)
    dataset = made.close()
    fulmar.run("label", dataset, "--object", "o1", "--without-tag", "Eggs")
    everything, copepods = fulmar.rows("table", dataset, "tags")
    assert (everything["label"], everything["prevalence"]) == ("all", "0.125")
    assert (copepods["judged"], copepods["tagged"], copepods["validated_share"]) == (
        "20",
        "5",
        "0.05",
    )
    # Wilson's interval for 5 of 20.
    limits = [float(copepods[f"prevalence_{end}"]) for end in ("low", "high")]
    assert limits == pytest.approx([0.1119, 0.4687], abs=1e-4)
    assert len(fulmar.rows("table", dataset, "objects", "--tag", "eggs")) == 5
    assert "has no tag" in fulmar.error("table", dataset, "objects", "--tag", "legs")
