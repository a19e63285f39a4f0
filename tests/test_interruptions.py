"""Every writing command is killed at random moments, and runs out of room at random sizes.

FULMAR_FUZZ_SCALE multiplies the rounds. With FULMAR_SMALL_DISK, an empty file system of about
50 MB, that disk is filled; otherwise a limit on the size of files stands in for it.
"""

import os
import random
import re
import resource
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from conftest import ROOT

ROUNDS = int(os.environ.get("FULMAR_FUZZ_SCALE", 1))
SMALL_DISK = os.environ.get("FULMAR_SMALL_DISK")
FORMATS = {
    "ecotaxa": ".zip",
    "dwca": ".zip",
    "netcdf": ".nc",
    "parquet": ".parquet",
    "stats": ".csv",
}
FORMATS |= dict.fromkeys(["folders", "ifdo", "coco", "yolo", "voc", "masks"], "")
CALIBRATION = "--pixel-size 27.5 --path-length 30"

# Each runs beside a copy of dive.fulmar; IN is the folder of inputs.
WHOLE_OR_NOTHING = {
    "import": "import IN/crops --out new.fulmar --threads 1",
    "import more": "import IN/ecotaxa.zip --out crops.fulmar --threads 1",
    "import zip": "import IN/ecotaxa.zip --out new.fulmar --threads 1",
    "merge": "merge dive.fulmar IN/crops.fulmar --out new.fulmar",
    "predict shard": "predict dive.fulmar --model bundled --shard 1/2 --out new.fulmar --threads 1",
    "label": "label dive.fulmar --file IN/labels.csv",
    "undo": "undo dive.fulmar --person first",
    "taxonomy": "taxonomy load dive.fulmar IN/tree.csv",
    "subsample": "subsample dive.fulmar --count 20",
    "cluster": "cluster dive.fulmar --threads 1",
    "layout": "layout dive.fulmar --threads 1",
    "queue": "queue dive.fulmar uncertain --crops new --threads 1",
    "report": "report dive.fulmar --out new.html",
    "report over": "report dive.fulmar --out old.html --overwrite",
    "outlines": "outlines dive.fulmar --out new",
    "evaluate": "evaluate IN/crops --model bundled --out new.html --threads 1",
    "card": f"card {ROOT}/models/bundled.onnx --out new.md",
    "map": "map IN/mission.fulmar --out new.nc --out new.geojson",
    "plan": "plan IN/mission.fulmar --out new.gpx",
    "simulate frames": "simulate frames --out new --frames 3 --width 320 --height 240",
    "simulate plates": "simulate plates --out new --plates 1 --size 400",
    "simulate mission": "simulate mission --hours 0.5 --survey-hours 0.4 --out new.fulmar",
} | {
    f"export {name}": f"export dive.fulmar --format {name} --out new{ending}"
    for name, ending in FORMATS.items()
}
RESUMED = {
    "process": f"process IN/frames --out new.fulmar {CALIBRATION} --model none --threads 1",
    "process again": f"process IN/frames --out dive.fulmar {CALIBRATION} --min-area 30 --threads 1",
    "predict": "predict crops.fulmar --model bundled --threads 1",
    "add-images": "add-images IN/frames --out new.fulmar",
    "train": "train IN/crops --out new.onnx --method bayes --threads 1",
}
COMMANDS = WHOLE_OR_NOTHING | RESUMED


@pytest.fixture(scope="module")
def inputs(fulmar, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")

    def run(line):
        return fulmar.rows(*line.split(), cwd=folder)

    run("simulate frames --out frames --frames 8 --width 480 --height 400 --objects 8 --format png")
    run(f"process frames --out dive.fulmar {CALIBRATION} --nav frames/nav.csv")
    ids = [row["id"] for row in run("table dive.fulmar objects")]
    for name, some in (("first", ids[:24]), ("labels", ids[24:36])):
        rows = [f"{each},{['copepod', 'detritus'][index % 2]}" for index, each in enumerate(some)]
        (folder / f"{name}.csv").write_text("\n".join(["id,label", *rows]))
    run("label dive.fulmar --file first.csv --person first")
    (folder / "tree.csv").write_text("name,parent\ncopepod,living\ndetritus,dead\n")
    run("taxonomy set dive.fulmar copepod --aphia-id 1080")
    run("export dive.fulmar --format folders --status validated --out crops")
    run("export dive.fulmar --format ecotaxa --out ecotaxa.zip")
    run("import crops --out crops.fulmar")
    run("simulate mission --hours 1 --survey-hours 0.9 --out mission.fulmar")
    return folder


def rows_by_table(dataset):
    """Of a copy, so that the next command meets the side files as they were left."""
    with TemporaryDirectory() as copy:
        for file in dataset.parent.glob(f"{dataset.name}*"):
            shutil.copy(file, copy)
        return count_rows(Path(copy, dataset.name))


def count_rows(dataset):
    with closing(sqlite3.connect(dataset)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert not database.execute("PRAGMA foreign_key_check").fetchall()
        names = [row[0] for row in database.execute("SELECT name FROM pragma_table_list")]
        return {
            name: database.execute(f"SELECT count(*) FROM {name}").fetchone()[0]
            for name in names
            if name != "runs" and not name.startswith("sqlite")
        }


def contents(folder):
    """What a user sees. Sizes differ a little between runs, as files hold the time."""
    found = {}
    for file in folder.rglob("*"):
        name = str(file.relative_to(folder))
        if file.suffix == ".fulmar" and not name.startswith("."):
            found[name] = rows_by_table(file)
        elif file.is_file() and not re.search(r"^\.|\.fulmar-|\.checkpoint/", name):
            found[name] = file.stat().st_size
    return found


def alike(one, other):
    return one == pytest.approx(other, abs=64) if isinstance(one, int) and other else one == other


class Trial:
    """One command, with what its folder holds before it and after a run that nothing disturbs."""

    def __init__(self, fulmar, name, inputs, folder):
        self.name, self.inputs, self.folder = name, inputs, folder
        self.command = [fulmar.program, *COMMANDS[name].replace("IN/", f"{inputs}/").split()]
        self.random = random.Random(name)
        self.reset()
        self.before = contents(folder)
        started = time.monotonic()
        self.finish()
        self.seconds = time.monotonic() - started
        self.after = contents(folder)
        assert self.after != self.before
        changed = [each for each in self.after if self.after[each] != self.before.get(each)]
        self.largest = max((folder / each).stat().st_size for each in changed)

    def reset(self):
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()
        for name in ("dive.fulmar", "crops.fulmar"):
            shutil.copy(self.inputs / name, self.folder)
        (self.folder / "old.html").write_text("an earlier page")

    def start(self, **options):
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(self.command, cwd=self.folder, **pipes, **options)

    def finish(self):
        process = self.start()
        message = process.communicate()[1]
        assert process.returncode == 0, message

    def is_done(self):
        now = contents(self.folder)
        return now.keys() == self.after.keys() and all(alike(now[n], self.after[n]) for n in now)

    def check(self):
        now = contents(self.folder)
        assert now["dive.fulmar"]["labels"] >= self.before["dive.fulmar"]["labels"]
        if self.name in WHOLE_OR_NOTHING:
            assert now == self.before or self.is_done()

    def run_again(self):
        if self.is_done():
            return
        self.finish()
        assert self.is_done()
        assert {file.name for file in self.folder.iterdir()} == {
            Path(name).parts[0] for name in self.after
        }

    def kill(self):
        """Meets whatever the full disk left."""
        if self.is_done():
            self.reset()
        process = self.start(start_new_session=True)
        with suppress(subprocess.TimeoutExpired):
            process.wait(self.random.uniform(0.3, 1) * self.seconds)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, 9)
        process.communicate()

    def run_out_of_room(self, share_of_largest):
        self.reset()
        # OpenMP writes 1 KiB as it is loaded, before fulmar can meet a limit.
        room = max(1024, int(self.largest * share_of_largest))
        if SMALL_DISK:
            ballast = Path(SMALL_DISK, "ballast")
            ballast.write_bytes(bytes(shutil.disk_usage(SMALL_DISK).free - room))
            process = self.start()
        else:
            process = self.start(
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
            )
        message = process.communicate()[1]
        if SMALL_DISK:
            ballast.unlink()
        if process.returncode == 0:
            assert self.is_done(), message
            return
        assert process.returncode == 1, message
        file, cause = r"(\S*/)?(new|old|dive|crops|ecotaxa)\S*", "disk .*full|No space|too large"
        last = message.splitlines()[-1]
        assert re.match(rf"error: (\S+: line \d+: )?{file}: .*({cause})", last), message
        assert "/." not in message
        assert not list(self.folder.glob(".*"))


@pytest.mark.parametrize("name", COMMANDS)
def test_an_interrupted_command_loses_nothing_and_runs_again(fulmar, inputs, tmp_path, name):
    trial = Trial(fulmar, name, inputs, Path(SMALL_DISK or tmp_path, "work"))
    trial.run_out_of_room(0.95)  # As the file is closed.
    trial.check()
    for _ in range(ROUNDS):
        trial.run_out_of_room(trial.random.random() ** 2)
        trial.check()
        trial.kill()
        trial.check()
        trial.run_again()
