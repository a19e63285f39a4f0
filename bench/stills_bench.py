"""Still images: outlines of micrographs beside plain Otsu, and counts of bacteria and colonies."""

import csv
import io
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image
from program import DATA, fulmar
from skimage.filters import threshold_otsu

PLATES = [
    "--agar dark",
    "--agar light",
    "--agar blood",
    "--colonies 300 --diameter 10",
    "--colonies 60 --diameter 45",
    "--size-spread 0.5",
    "--noise 12",
    "--overlap 0.5",
]


def process(folder: Path, out: Path, *options: str) -> tuple[dict[str, int], float]:
    """The objects in each image, and the milliseconds of CPU for an image."""
    seconds = fulmar("process", folder, "--out", out, "--threads", "1", *options).cpu_s
    counts = {row["frame"]: int(row["objects"]) for row in fulmar("table", out, "frames").rows}
    return counts, 1000 * seconds / len(counts)


def plain_otsu(test: Path) -> str:
    scores, start = [], time.process_time()
    for file in sorted(test.glob("images/*/*")):
        grey = np.array(Image.open(file).convert("L"))
        mask = test / "masks" / file.parent.name / f"{file.stem}.png"
        truth = np.array(Image.open(mask)) > 0
        found = grey <= threshold_otsu(grey)  # type: ignore[no-untyped-call]
        found = found if found.mean() < 0.5 else ~found
        scores.append(2 * (found & truth).sum() / (found.sum() + truth.sum()))
    return f"{np.mean(scores):.3f} {1000 * (time.process_time() - start) / len(scores):5.0f} ms"


def outlines(scratch: Path) -> None:
    test = DATA / "emds5/test"
    print(f"Dice on emds5/test\n{'scikit-image Otsu':18}{plain_otsu(test)}")
    for method in ("auto", "otsu", "adaptive", "edge", "region-growing", "k-means"):
        out = scratch / f"{method}.fulmar"
        _, ms = process(test / "images", out, "--preset", "micrograph", "--segmentation", method)
        dice = fulmar("evaluate", test, "--predictions", out, "--json").facts["dice"]
        print(f"{method:18}{dice:.3f} {ms:5.0f} ms", flush=True)


def bacteria(scratch: Path) -> None:
    folder = DATA / "frames/bacteria"
    counts, ms = process(folder, scratch / "bacteria.fulmar", "--preset", "micrograph")
    print(f"Bacteria, found / reference, at {ms:.0f} ms")
    for row in csv.DictReader(io.StringIO((folder / "counts.csv").read_text())):
        print(f"{row['image']:30}{counts[row['image']]:4} / {row['cells']}")


def colonies(scratch: Path) -> None:
    print("Three plates each, a third of the colonies touching: errors of the counts")
    for number, options in enumerate(PLATES):
        folder = scratch / f"plates{number}"
        made = fulmar(
            "simulate", "plates", "--out", folder, "--seed", f"{100 + number}", *options.split()
        )
        counts, ms = process(folder, folder.with_suffix(".fulmar"), "--preset", "colonies")
        errors = [f"{counts[row['file']] / int(row['colonies']) - 1:+6.1%}" for row in made.rows]
        print(f"{options:30}{' '.join(errors)} {ms:5.0f} ms", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        colonies(Path(name))
        if (DATA / "emds5").exists():
            bacteria(Path(name))
            outlines(Path(name))
