"""What Python, shards and Dask add to `process`, beside the command line in one process."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from dask.distributed import Client, LocalCluster
from process_bench import link_frames, simulate
from program import FULMAR

import fulmar
from fulmar import distributed

FRAMES = int(sys.argv[1]) if len(sys.argv) > 1 else 3000
SHARDS = 4
SETTINGS: dict[str, Any] = {"pixel_size": 27.5, "path_length": 30, "threads": 1, "progress": False}
FLAGS = ["--pixel-size", "27.5", "--path-length", "30", "--threads", "1"]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def command(*arguments: str | Path) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    start = time.perf_counter()
    # GNU time, since a child of this large process would start with its peak.
    launcher = ["time", "--format=%M"]
    ended = subprocess.run(
        [*launcher, FULMAR, *arguments],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        check=True,
    )
    return time.perf_counter() - start, int(ended.stderr.split()[-1]) / 1024


def compare(what: str, in_python: Callable[[], object], command_s: float) -> None:
    python_s = seconds(in_python)
    print(
        f"  {what}: Python {python_s:.3f} s, command line {command_s:.3f} s, "
        f"{100 * (python_s / command_s - 1):+.1f}% (target under +5%)"
    )


def frame_overhead(originals: list[Path]) -> None:
    """A frame that is too small to take any time leaves what Python itself costs."""
    full = [np.load(file) for file in originals[:12]]
    for name, frames in (("full", full), ("16 x 16", [each[:16, :16] for each in full])):
        with fulmar.FrameStream(pixel_size=27.5) as stream:
            times = [seconds(lambda: stream.add(frames[n % 12])) for n in range(120)]  # noqa: B023
        print(f"  FrameStream.add, {name} frames: {1000 * statistics.median(times):.3f} ms")
    print("  the second is all that Python can add (target under 0.5 ms)")


def merging(frames: Path, folder: Path, single_s: float) -> None:
    for part in range(1, SHARDS + 1):
        out = folder / f"shards/{part}.fulmar"
        command("process", frames, "--out", out, "--shard", f"{part}/{SHARDS}", *FLAGS)
    merge_s, megabytes = command("merge", folder / "shards", "--out", folder / "merged.fulmar")
    objects = fulmar.summary(folder / "merged.fulmar")["objects"]
    size = (folder / "merged.fulmar").stat().st_size
    print(
        f"  merge of {SHARDS} shards: {merge_s:.2f} s, {100 * merge_s / single_s:.1f}% of "
        f"processing (target under 5%), in {megabytes:.0f} MB; {objects / merge_s:,.0f} objects/s "
        f"of {size / objects / 1000:.1f} kB each"
    )


def on_dask(frames: Path, out: Path, workers: int) -> float:
    cluster = LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with cluster, Client(cluster) as client:
        return seconds(lambda: distributed.process(client, frames, out=out, **SETTINGS))


def main() -> None:
    print(
        f"{FRAMES} frames of 2448 x 2048 RGB, cached; one thread a process; {os.cpu_count()} cores"
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        originals = simulate(folder / "drawn", 20)
        frames = folder / "frames"
        frames.mkdir()
        link_frames(originals, FRAMES, frames)
        dataset = folder / "command.fulmar"
        single_s = command("process", frames, "--out", dataset, *FLAGS)[0]
        print(f"  one process: {FRAMES / single_s:.0f} frames/s")
        out = folder / "python.fulmar"
        compare("process", lambda: fulmar.process(frames, out=out, **SETTINGS), single_s)
        opened = fulmar.open(dataset)
        opened.frames()  # Loads pandas.
        compare("objects to pandas", opened.objects, command("table", dataset, "objects")[0])
        frame_overhead(originals)
        merging(frames, folder, single_s)
        one, two = (on_dask(frames, folder / f"dask{n}.fulmar", n) for n in (1, 2))
        print(f"  Dask: one worker {one:.1f} s, two {two:.1f} s: {one / two:.2f}x (target 1.7x)")


if __name__ == "__main__":
    main()
