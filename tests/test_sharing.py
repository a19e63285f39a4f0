"""Two programs meet at one dataset, or at one output."""

import resource
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

PROCESS = "--pixel-size", 27.5, "--path-length", 30, "--model", "none", "--threads", 1


@pytest.fixture(scope="module")
def made(fulmar, tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    size = "--frames", 24, "--width", 400, "--height", 320, "--objects", 6
    fulmar.run("simulate", "frames", "--out", folder / "frames", *size)
    fulmar.run("process", folder / "frames", "--out", folder / "dive.fulmar", *PROCESS)
    return folder


@pytest.fixture
def dive(made, tmp_path):
    return shutil.copy(made / "dive.fulmar", tmp_path / "dive.fulmar")


def start(fulmar, *arguments, **options):
    command = [fulmar.program, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, **pipes, **options)


def taxa(fulmar, dataset):
    return {row["name"] for row in fulmar.rows("taxonomy", "show", dataset)}


def uses_a_log(dataset):
    return dataset.read_bytes()[18] == 2


@pytest.mark.parametrize(
    "holding", [["BEGIN", "SELECT * FROM objects"], ["PRAGMA journal_mode=WAL", "BEGIN IMMEDIATE"]]
)
def test_a_writer_waits_its_turn_says_so_and_keeps_no_reader_out(fulmar, dive, holding):
    with closing(sqlite3.connect(dive, isolation_level=None)) as other:
        for statement in holding:
            other.execute(statement).fetchall()
        patient, stopped = (start(fulmar, "taxonomy", "set", dive, name) for name in "ab")
        for writer in (patient, stopped):
            assert "Waiting for another program" in writer.stderr.readline()
        assert fulmar.rows("table", dive, "objects")
        stopped.terminate()
        assert "dive.fulmar: another program" in stopped.communicate()[1]
    patient.communicate()
    assert (patient.returncode, taxa(fulmar, dive)) == (0, {"a"})


def test_many_writers_at_once_all_get_through(fulmar, dive):
    names = {f"taxon{number}" for number in range(8)}
    for writer in [start(fulmar, "taxonomy", "set", dive, name) for name in names]:
        message = writer.communicate()[1]
        assert writer.returncode == 0, message
    assert taxa(fulmar, dive) == names
    assert [file.name for file in dive.parent.iterdir()] == ["dive.fulmar"]
    assert not uses_a_log(dive)


def test_one_job_started_twice_stores_each_object_once(fulmar, made, tmp_path):
    out = tmp_path / "dive.fulmar"
    for run in [start(fulmar, "process", made / "frames", "--out", out, *PROCESS) for _ in "ab"]:
        message = run.communicate()[1]
        assert run.returncode == 0, message
    for table in ("objects", "concentration"):
        rows = [fulmar.rows("table", each, table) for each in (out, made / "dive.fulmar")]
        assert [list(row.values())[:8] for row in rows[0]] == [
            list(row.values())[:8] for row in rows[1]
        ]


def test_an_output_that_appears_meanwhile_is_not_replaced(fulmar, made, dive):
    out = dive.with_name("merged.fulmar")
    with closing(sqlite3.connect(dive, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        merge = start(fulmar, "merge", made / "dive.fulmar", dive, "--out", out)
        assert "Waiting" in merge.stderr.readline()
        out.write_text("somebody's work")
    assert "merged.fulmar" in merge.communicate()[1]
    assert (merge.returncode, out.read_text()) == (1, "somebody's work")


def copy_while_open(dive, copy, sides):
    with closing(sqlite3.connect(dive, isolation_level=None)) as writer:
        writer.execute("PRAGMA journal_mode=WAL")
        writer.execute("INSERT INTO taxa (name) VALUES ('logged')")
        for side in sides:
            subprocess.run(["cp", f"{dive}{side}", f"{copy}{side}"], check=True)


def test_what_a_killed_writer_left_is_read_on_a_full_disk_and_then_tidied(fulmar, dive):
    left = dive.with_name("left #1?.fulmar")
    copy_while_open(dive, left, ["", "-wal"])

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024))

    assert "logged" in fulmar.run("taxonomy", "show", left, preexec_fn=fill_disk).stdout
    assert taxa(fulmar, left) == {"logged"}
    assert not uses_a_log(left) and not list(left.parent.glob("left*-*"))


def test_the_log_of_a_deleted_dataset_stays_out_of_its_namesake(fulmar, made, dive):
    out = dive.with_name("merged.fulmar")
    copy_while_open(dive, out, ["-wal"])
    fulmar.run("merge", made / "dive.fulmar", "--out", out)
    assert taxa(fulmar, out) == set()


def test_a_dataset_that_was_copied_in_part_says_so(fulmar, dive):
    dive.write_bytes(dive.read_bytes()[:100_000])
    assert "dive.fulmar: is damaged or cut short" in fulmar.error("table", dive, "objects")
