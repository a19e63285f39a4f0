"""What mosaics, resolution, background images and coarser classes do for a detector.

Each model learns from aquarium's `train`, of which it keeps a tenth to validate on, and is scored
on `valid`. The argument is the number of epochs.
"""

import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
from PIL import Image
from program import DATA, fulmar

AQUARIUM = DATA / "aquarium"
GROUPS = """class,group
shark,fish
stingray,fish
penguin,bird
puffin,bird
jellyfish,invertebrate
starfish,invertebrate
"""
REMEDIES = [
    "--resolution 288",
    "--resolution 288 --mosaic 0",
    "--resolution 288 --background empty",
    "--resolution 288 --coarsen groups.csv",
    "--resolution 384",
]
EMPTY_SIDE_PX = 256


def cut_empty_water(folder: Path) -> None:
    """Squares that no box touches, from every third training image that has one."""
    folder.mkdir()
    random = np.random.default_rng(0)
    for file in sorted(AQUARIUM.glob("train/images/*"))[::3]:
        image = Image.open(file)
        numbers = (AQUARIUM / "train/labels" / f"{file.stem}.txt").read_text().split()
        boxes = np.array(numbers, float).reshape(-1, 5)[:, 1:] * np.tile(image.size, 2)
        corners = random.integers(0, np.subtract(image.size, EMPTY_SIDE_PX - 1), (30, 2))
        for x, y in corners.tolist():
            apart_px = np.abs(boxes[:, :2] - (x, y) - EMPTY_SIDE_PX / 2)
            if (apart_px >= (EMPTY_SIDE_PX + boxes[:, 2:]) / 2).any(1).all():
                image.crop((x, y, x + EMPTY_SIDE_PX, y + EMPTY_SIDE_PX)).save(folder / file.name)
                break


def main(epochs: str) -> None:
    shutil.copytree(AQUARIUM / "train", "data")
    names = next(line for line in (AQUARIUM / "data.yaml").open() if line.startswith("names"))
    Path("data/data.yaml").write_text(names)
    Path("groups.csv").write_text(GROUPS)
    cut_empty_water(Path("empty"))
    for remedy in REMEDIES:
        settings = f"--task detect --epochs {epochs} --minutes 600 --precision float {remedy}"
        trained = fulmar(*f"train data --out m.onnx --overwrite --threads 1 {settings}".split())
        scores = fulmar("evaluate", AQUARIUM, "--model=m.onnx", "--split=val", "--json").facts
        print(
            f"{remedy:40}mAP50 {scores['map50']:.3f} ({scores['map50_low']:.3f}-"
            f"{scores['map50_high']:.3f}), mAP50-95 {scores['map50_95']:.3f}, "
            f"{trained.cpu_s / 60:.1f} CPU minutes",
            flush=True,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary, chdir(temporary):
        main(sys.argv[1] if len(sys.argv) > 1 else "6")
