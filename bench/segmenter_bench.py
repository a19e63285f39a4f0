"""Counts in crowded simulated frames: the threshold alone, and refined by a segmenter.

Trains the segmenter first, unless one is given as the argument.
"""

import csv
import sys
import tempfile
from collections import Counter
from pathlib import Path

from program import fulmar

CROWD = "--overlap 0.4 --dirt 0 --no-layers --mono"
FRAMES = 8


def main(folder: Path) -> None:
    model = sys.argv[1] if len(sys.argv) > 1 else folder / "segmenter.onnx"
    if len(sys.argv) == 1:
        scenes = f"--frames 40 --width 768 --height 768 --objects 150 {CROWD}"
        fulmar("simulate", "frames", "--out", folder / "scenes", *scenes.split())
        fulmar("train", folder / "scenes", "--task=segment", "--out", model, "--epochs=6")
    for objects in (300, 1000):
        frames = folder / str(objects)
        scenes = f"--frames {FRAMES} --objects {objects} --seed 77 {CROWD}"
        fulmar("simulate", "frames", "--out", frames, *scenes.split())
        with (frames / "truth.csv").open() as file:
            truth = Counter(row["frame"] for row in csv.DictReader(file))
        for name, flags in (("threshold", []), ("refined", ["--segmenter", model])):
            out = folder / f"{name}{objects}.fulmar"
            settings = ["--config", frames / "config.toml", "--threads=1", *flags]
            seconds = fulmar("process", frames, "--out", out, *settings).cpu_s / FRAMES
            rows = fulmar("table", out, "frames").rows
            errors = [int(row["objects"]) - truth[row["frame"]] for row in rows]
            print(
                f"{objects} objects, {name}: "
                f"count error {sum(map(abs, errors)) / truth.total():.1%} "
                f"(bias {sum(errors) / truth.total():+.1%}), "
                f"{1000 * seconds:.0f} CPU ms a frame"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
