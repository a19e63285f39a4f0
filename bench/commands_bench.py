"""CPU time and memory of the everyday commands, on one thread.

Each runs on a usual input and on one about ten times as large, and `process` also on frames unlike
those it was tuned to. The baseline is the smaller run: cost should grow no faster than the input.
Arguments are words of which a command must hold one.
"""

import sys
import tempfile
from contextlib import chdir

from program import DATA, FULMAR, fulmar, run

ON_CROPS = """
import {crops} --out d.fulmar --pixel-size 68 --folders samples --threads 1
predict {crops} --out labels.csv --threads 1
predict d.fulmar --threads 1
summary d.fulmar
table d.fulmar objects
table d.fulmar traits --threads 1
table d.fulmar morphospace --threads 1
report d.fulmar
cluster d.fulmar --model bundled --threads 1
layout d.fulmar --model bundled --threads 1
similar d.fulmar --to-cluster 1 --model bundled --threads 1
label d.fulmar --cluster 1 --label copepod
queue d.fulmar uncertain --model bundled --threads 1
undo d.fulmar
subsample d.fulmar
export d.fulmar --format ecotaxa --out upload.zip
export d.fulmar --format folders --out folders
merge d.fulmar --out merged.fulmar
split {crops} --threads 1
evaluate {crops} --predictions labels.csv --out scores.html --threads 1
descriptors {crops} --threads 1
"""
SCENES = {
    "usual": "--objects 20",
    "crowded": "--objects 1500",
    "noisy": "--objects 20 --noise 25",
    "huge objects": "--objects 4 --shapes ellipses --min-size 400 --max-size 900",
}
FRAMES = 20


def on_crops(wanted: list[str]) -> None:
    lines = ON_CROPS.strip().splitlines()
    lines = [lines[0], *(line for line in lines[1:] if any(word in line for word in wanted))]
    print(f"{'3,036 crops':>17}{'27,328 crops':>17}  in 121 classes")
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        for line in lines:
            for folder, crops in ((small, DATA / "ndsb/test"), (large, DATA / "ndsb")):
                with chdir(folder):
                    cost = run(FULMAR, *line.format(crops=crops).split(), keep_output=False)
                print(f"{cost.cpu_s:7.2f} s{cost.peak_mb:5.0f} MB", end="")
            print(" ", line.format(crops="CROPS").removesuffix(" --threads 1"), flush=True)


def on_frames() -> None:
    print(f"process, {FRAMES} frames of 2448 x 2048 px, with classes and crops")
    for name, scene in SCENES.items():
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            fulmar(*f"simulate frames --out in --frames {FRAMES} --no-layers {scene}".split())
            line = "process in --config in/config.toml --out d.fulmar --threads 1 --json"
            cost = fulmar(*line.split())
        print(
            f"{1000 * cost.cpu_s / FRAMES:7.0f} ms a frame{cost.peak_mb:5.0f} MB  {name}: "
            f"{cost.facts['objects'] / FRAMES:.0f} objects a frame",
            flush=True,
        )


def main(wanted: list[str]) -> None:
    print(f"--version: {1000 * min(fulmar('--version').wall_s for _ in range(9)):.0f} ms")
    if any(word in ON_CROPS for word in wanted) and (DATA / "ndsb").exists():
        on_crops(wanted)
    if any(word in "process" for word in wanted):
        on_frames()


if __name__ == "__main__":
    main(sys.argv[1:] or [""])
