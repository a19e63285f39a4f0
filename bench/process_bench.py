"""The whole `process` command on full-size frames: speed, threads and memory."""

import datetime
import tempfile
from pathlib import Path

from program import DATA, fulmar

DISTINCT = 37  # 550 MB, beyond any cache of the processor; linked over and over for long runs.


def simulate(folder: Path, objects: int) -> list[Path]:
    crops = DATA / "ndsb/test"
    scene = ["--crops", str(crops)] if crops.exists() and objects < 100 else []
    options = f"--frames {DISTINCT} --objects {objects} --no-layers --patchiness 0 --seed 1001"
    fulmar("simulate", "frames", "--out", folder, *options.split(), *scene)
    return sorted(folder.glob("*.silc"))


def link_frames(originals: list[Path], frames: int, folder: Path) -> None:
    for number in range(frames):
        moment = datetime.datetime(2026, 1, 1) + datetime.timedelta(seconds=number / 5)
        link = folder / moment.strftime("D%Y%m%dT%H%M%S.%f.silc")
        link.hardlink_to(originals[number % len(originals)])


def measure(originals: list[Path], frames: int, threads: int) -> tuple[float, float, float]:
    """Frames a second, peak megabytes and objects a frame."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        link_frames(originals, frames, folder)
        options = f"--pixel-size 27.5 --path-length 30 --threads {threads}".split()
        done = fulmar("process", folder, "--out", folder / "out.fulmar", "--json", *options)
        return frames / done.wall_s, done.peak_mb, done.facts["objects"] / frames


def report(originals: list[Path], frames: int, threads: int, target: str) -> float:
    rate, megabytes, objects = measure(originals, frames, threads)
    print(
        f"  {frames:6} frames, {objects:4.0f} objects each, {threads} threads: "
        f"{rate:6.1f} frames/s, {megabytes:4.0f} MB   {target}",
        flush=True,
    )
    return rate


def main() -> None:
    print("2448 x 2048 RGB .silc files, cached; classes and crops stored. PyOPIA: see peers/")
    with tempfile.TemporaryDirectory() as name:
        sparse = simulate(Path(name) / "sparse", 20)
        report(sparse, 100, 2, "")
        one = report(sparse, 1000, 1, "")
        two = report(sparse, 1000, 2, "(target 50 frames/s)")
        print(f"  two threads are {two / one:.2f}x one (target 1.7x)")
        report(sparse, 10_000, 2, "(target under 400 MB, as for 100 frames)")
        report(simulate(Path(name) / "dense", 500), 200, 2, "(target 5 frames/s)")


if __name__ == "__main__":
    main()
