"""What earlier versions wrote still opens whole, and says the same. See fixtures/README.md."""

import csv
import json
import lzma
import math
import shutil
import subprocess

import pytest
from conftest import ROOT
from shard_data import contents

VERSIONS = sorted(file.parent for file in (ROOT / "tests/fixtures").glob("*/expected.json"))


@pytest.fixture(params=VERSIONS, ids=lambda folder: folder.name)
def written(request, tmp_path):
    folder = shutil.copytree(request.param, tmp_path / "fixture")
    for packed in folder.glob("*.xz"):
        packed.with_suffix("").write_bytes(lzma.decompress(packed.read_bytes()))
    return folder


def assert_alike(rows, expected, what, tolerance):
    """Later versions may add columns. Numbers may differ by `tolerance`, and in rounding."""

    def is_alike(cell, wanted):
        try:
            return math.isclose(float(cell), float(wanted), rel_tol=1e-6, abs_tol=tolerance)
        except ValueError:
            return cell == wanted

    assert len(rows) == len(expected) > 0, what
    for row, wanted in zip(rows, expected, strict=True):
        assert all(is_alike(row[name], wanted[name]) for name in wanted), (what, row, wanted)


def test_the_first_version_is_among_them():
    assert VERSIONS[0].name == "0.1.0"


def test_tables_and_predictions_are_as_they_were(fulmar, written, monkeypatch):
    monkeypatch.chdir(written)
    for question, lines in json.loads((written / "expected.json").read_text()).items():
        tolerance = 1e-3 if question.startswith("predict") else 0
        assert_alike(
            fulmar.rows(*question.split()), list(csv.DictReader(lines)), question, tolerance
        )


def test_the_model_gives_the_stored_predictions_again(fulmar, written):
    dataset = written / "dataset.fulmar"

    def predictions():
        rows = fulmar.rows("table", dataset, "objects", "--sample", "water")
        return [{name: row[name] for name in ("id", "label", "score")} for row in rows]

    stored = predictions()
    assert len({row["label"] for row in stored}) > 2
    facts = fulmar.json("predict", dataset, "--model", written / "classifier.onnx")
    assert facts["classified"] >= len(stored) and facts["unreadable"] == 0
    assert_alike(predictions(), stored, "predictions", 1e-3)


def test_every_table_has_rows_and_keeps_them_when_written_to(fulmar, written):
    dataset = written / "dataset.fulmar"
    before = {table: len(rows) for table, rows in contents(dataset).items()}
    assert len(before) >= 30 and min(before.values()) > 0
    fulmar.run("taxonomy", "set", dataset, "Animalia")
    after = contents(dataset)
    grown = {table for table, count in before.items() if len(after[table]) != count}
    assert grown == {"taxa", "taxon_history"}


def test_pixels_outlines_embeddings_and_the_journal_can_be_read(fulmar, written):
    dataset = written / "dataset.fulmar"
    drawn = fulmar.rows("table", dataset, "objects", "--sample", "drawn")
    coco = written / "coco"
    fulmar.run("export", dataset, "--format", "coco", "--sample", "drawn", "--out", coco)
    (file,) = coco.rglob("*.json")
    annotations = json.loads(file.read_text())["annotations"]
    assert len(annotations) == len(drawn)
    assert all(each["segmentation"] and len(each["keypoints"]) == 6 for each in annotations)
    alike = fulmar.rows("similar", dataset, "--to", drawn[0]["id"])
    assert len(alike) > 10 and float(alike[0]["likeness"]) > float(alike[-1]["likeness"])
    fulmar.run("report", dataset, "--out", written / "report.html")
    # A later planner may decide otherwise, which fails the replay, but it has read the journal.
    replay = subprocess.run(
        [fulmar.program, "onboard", "--replay", dataset, "--json"], capture_output=True, check=False
    )
    assert json.loads(replay.stdout)["decisions"] > 10
