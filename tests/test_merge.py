"""`--shard` and `merge`: many runs give the one run's dataset."""

import shutil

import numpy as np
import pytest
from PIL import Image
from results_data import sql
from shard_data import CALIBRATION, assert_same, contents, lingering_frames


def sharded(fulmar, folder, count, *command):
    shards = [folder / f"shard{part}.fulmar" for part in range(1, count + 1)]
    for part, shard in enumerate(shards, 1):
        fulmar.run(*command, "--shard", f"{part}/{count}", "--out", shard)
    return shards


@pytest.fixture(scope="module")
def frames(fulmar, tmp_path_factory):
    return lingering_frames(fulmar, tmp_path_factory.mktemp("dive") / "frames")


@pytest.fixture(scope="module")
def shards(fulmar, frames, tmp_path_factory):
    return sharded(fulmar, tmp_path_factory.mktemp("shards"), 4, "process", frames, *CALIBRATION)


@pytest.fixture(scope="module")
def whole(fulmar, frames, tmp_path_factory):
    dataset = tmp_path_factory.mktemp("whole") / "whole.fulmar"
    fulmar.run("process", frames, *CALIBRATION, "--out", dataset)
    return dataset


def test_shards_in_any_order_give_the_single_runs_rows(fulmar, shards, whole, tmp_path):
    crossing = """SELECT count(*) FROM objects o, objects head, frames f, frames start
        WHERE o.track = head.id AND f.id = o.frame_id AND start.id = head.frame_id
          AND f.position / 15 != start.position / 15"""
    assert sql(whole, crossing)[0][0] > 20
    fulmar.run("merge", *reversed(shards), "--out", tmp_path / "merged.fulmar")
    assert_same(tmp_path / "merged.fulmar", whole)


def test_dirt_that_lands_near_an_edge_is_found_across_it(fulmar, tmp_path):
    (tmp_path / "in").mkdir()
    for number in range(130):
        pixels = np.random.default_rng(number).normal(200, 2, (96, 128))
        pixels[70:80, 4 + number % 100 : 14 + number % 100] *= 0.3
        if number >= 100:
            pixels[20:30, 20:30] *= 0.3
        Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / "in" / f"{number}.png")
    command = ["process", tmp_path / "in", "--model", "none"]
    fulmar.run(*command, "--out", tmp_path / "whole.fulmar")
    dirt = "SELECT count(*) FROM objects WHERE retired = 2"
    assert sql(tmp_path / "whole.fulmar", dirt) == [(30,)]
    parts = sharded(fulmar, tmp_path / "parts", 9, *command)
    assert sum(sql(part, dirt)[0][0] for part in parts) == 0
    fulmar.run("merge", tmp_path / "parts", "--out", tmp_path / "merged.fulmar")
    assert_same(tmp_path / "merged.fulmar", tmp_path / "whole.fulmar")


def test_several_inputs_with_navigation_and_more_shards_than_frames(fulmar, tmp_path):
    first = lingering_frames(fulmar, tmp_path / "a" / "raw", frames=3, seed=2)
    second = lingering_frames(fulmar, tmp_path / "b" / "raw", frames=4, seed=3)
    command = ["process", first, second, "--nav", second / "nav.csv", *CALIBRATION]
    fulmar.run(*command, "--out", tmp_path / "whole.fulmar")
    parts = sharded(fulmar, tmp_path / "parts", 8, *command)
    fulmar.run("merge", *parts, "--out", tmp_path / "merged.fulmar")
    assert_same(tmp_path / "merged.fulmar", tmp_path / "whole.fulmar")

    # Processed apart, both samples are called raw.
    for folder in (first, second):
        fulmar.run("process", folder, *CALIBRATION, "--out", folder.parent / "own.fulmar")
    fulmar.run("process", first, second, *CALIBRATION, "--out", tmp_path / "both.fulmar")
    apart = [folder.parent / "own.fulmar" for folder in (first, second)]
    assert "raw-2" in fulmar.run("merge", *apart, "--out", tmp_path / "joined.fulmar").stderr
    assert_same(tmp_path / "joined.fulmar", tmp_path / "both.fulmar")


def test_missing_repeated_unfinished_and_unlike_shards_are_named(fulmar, frames, shards, tmp_path):
    out = tmp_path / "merged.fulmar"
    assert "shards 2-3 of 4 are missing" in fulmar.error("merge", *shards[::3], "--out", out)
    copy = shutil.copy(shards[1], tmp_path / "copy.fulmar")
    assert "shard 2/4 is repeated" in fulmar.error("merge", *shards, copy, "--out", out)
    others = [shards[0], *shards[2:]]
    sql(copy, "UPDATE shards SET finished = 0")
    assert "copy.fulmar is not finished" in fulmar.error("merge", *others, copy, "--out", out)
    fulmar.run("process", frames, *CALIBRATION, "--shard", "2/4", "--min-area", 30, "--out", copy)
    message = fulmar.error("merge", *others, copy, "--out", out)
    assert 'different settings: --min-area is "12" and "30"' in message
    assert not list(tmp_path.glob("*merged*"))
    assert "already exists" in fulmar.error("merge", *shards, "--out", copy)
    assert "is not a fulmar dataset" in fulmar.error("merge", frames / "nav.csv", "--out", out)


def test_two_labelled_copies_keep_every_label_and_the_newest_wins(fulmar, whole, tmp_path):
    add = """INSERT INTO labels (object_id, taxon_id, status, person, picked, time)
        VALUES (?, ?, 'validated', ?, 'eye', ?)"""
    first = shutil.copy(whole, tmp_path / "first.fulmar")
    sql(first, add, 1, 1, "both", 100)
    second = shutil.copy(first, tmp_path / "second.fulmar")
    sql(first, add, 2, 2, "later", 300)
    sql(second, add, 2, 3, "earlier", 200)
    sql(second, add, 3, 3, "alone", 200)
    out = tmp_path / "merged.fulmar"
    fulmar.run("merge", first, second, "--out", out)
    assert len(contents(out)["objects"]) == len(contents(whole)["objects"])
    people = sql(out, "SELECT object_id, person FROM labels ORDER BY object_id, id")
    assert people == [(1, "both"), (2, "later"), (2, "earlier"), (2, "later"), (3, "alone")]

    sql(second, "UPDATE samples SET pixel_size_um = 14")
    message = fulmar.error("merge", first, second, "--out", out, "--overwrite")
    assert "second.fulmar" in message and "another pixel_size_um" in message
    assert len(contents(out)["labels"]) == 5


def test_crops_whose_names_repeat_between_folders_are_all_kept(fulmar, tmp_path):
    for kind, label in enumerate(["copepod", "diatom", "egg"]):
        (tmp_path / "crops" / label).mkdir(parents=True)
        for number in range(4):
            pixels = np.full((40, 40), 220, np.uint8)
            pixels[10 : 15 + number, 10 : 15 + kind] = 40
            Image.fromarray(pixels).save(tmp_path / "crops" / label / f"{number}.png")
    (tmp_path / "sheet.csv").write_text("sample,volume_l\ncrops,2\n")
    command = ["import", tmp_path / "crops", tmp_path / "sheet.csv"]
    fulmar.run(*command, "--out", tmp_path / "whole.fulmar")
    parts = sharded(fulmar, tmp_path / "parts", 5, *command)
    assert [len(contents(part)["objects"]) for part in parts] == [2, 3, 2, 3, 2]
    fulmar.run("merge", *parts, "--out", tmp_path / "merged.fulmar")
    assert_same(tmp_path / "merged.fulmar", tmp_path / "whole.fulmar")


@pytest.mark.parametrize("count", [2, 7])
def test_instruments_files_import_in_shards(fulmar, data, tmp_path, count):
    names = ["ifcb/v1", "ifcb/v2", "ecotaxa/valid/import_test.zip", "uvp6", "zooscan/tables"]
    command = ["import", *(data(f"instruments/{name}") for name in names)]
    fulmar.run(*command, "--out", tmp_path / "whole.fulmar")
    parts = sharded(fulmar, tmp_path / "parts", count, *command)
    assert sum(len(contents(part)["objects"]) > 0 for part in parts) >= min(count, 5)
    fulmar.run("merge", *parts, "--out", tmp_path / "merged.fulmar")
    assert_same(tmp_path / "merged.fulmar", tmp_path / "whole.fulmar")


@pytest.fixture
def unnamed(fulmar, frames, tmp_path):
    """A dataset without predictions, some of whose objects are labelled."""
    dataset = tmp_path / "unnamed.fulmar"
    fulmar.run("process", frames, "--model", "none", "--out", dataset)
    sql(dataset, "INSERT INTO taxa (name) VALUES ('egg')")
    labels = """INSERT INTO labels (object_id, taxon_id, status, picked)
        SELECT id, 1, 'validated', 'eye' FROM objects WHERE id % 7 = 0 ORDER BY id DESC"""
    sql(dataset, labels)
    return dataset


def test_predict_in_slices_in_copies_or_in_place_gives_one_runs_dataset(fulmar, unnamed, tmp_path):
    single = shutil.copy(unnamed, tmp_path / "single.fulmar")
    fulmar.run("predict", single)
    assert len(contents(single)["predictions"]) == len(contents(single)["objects"])

    slices = sharded(fulmar, tmp_path / "slices", 3, "predict", unnamed)
    assert not contents(unnamed)["predictions"]
    assert "shard 3 of 3 is missing" in fulmar.error("merge", *slices[:2], "--out", tmp_path / "x")
    fulmar.run("merge", *slices, "--out", tmp_path / "from_slices.fulmar")
    assert_same(tmp_path / "from_slices.fulmar", single)

    copies = [shutil.copy(unnamed, tmp_path / f"copy{part}.fulmar") for part in (1, 2)]
    for part, copy in enumerate(copies, 1):
        fulmar.run("predict", copy, "--shard", f"{part}/2")
    fulmar.run("merge", *copies, "--out", tmp_path / "from_copies.fulmar")
    assert_same(tmp_path / "from_copies.fulmar", single)

    fulmar.run("predict", copies[0], "--shard", "2/2")
    assert_same(copies[0], single)


def test_shards_of_predict_print_the_whole_table_between_them(fulmar, whole, tmp_path):
    fulmar.run("export", whole, "--format", "folders", "--out", tmp_path / "crops")
    files = sorted((tmp_path / "crops").rglob("*.png"))[:3]
    parts = [fulmar.rows("predict", *files, "--shard", f"{part}/4") for part in range(1, 5)]
    assert [len(rows) for rows in parts] == [0, 1, 1, 1]
    assert [row for rows in parts for row in rows] == fulmar.rows("predict", *files)
