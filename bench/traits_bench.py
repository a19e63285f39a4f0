"""`table traits` on real crops, on one thread, beside scikit-image's regionprops.

fulmar's time is that of the whole command: reading and decoding the crops, measuring, and writing
the table. The peer gets the same masks and pixels decoded already. The target is 10x for the same
set.
"""

import io
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from program import DATA, fulmar
from skimage.measure import regionprops

SETS = {"ndsb/test": 6, "instruments/planktoscope": 3}  # The peer gets every so many objects.
SAME_SET = [
    *("area", "equivalent_diameter_area", "axis_major_length", "axis_minor_length", "orientation"),
    *("feret_diameter_max", "perimeter", "area_convex", "solidity", "euler_number", "area_filled"),
    *("intensity_mean", "intensity_std"),
]
OUR_SAME_SET = [
    *("area_um2", "esd_um", "major_um", "minor_um", "feret_max_um", "perimeter_um"),
    *("convex_area_um2", "solidity", "holes", "hole_area_um2", "contrast", "contrast_sd"),
]
Pixels = NDArray[np.uint8]


def numbers_in(data: bytes) -> Iterator[int]:
    number = shift = 0
    for byte in data:
        number, shift = number | (byte & 127) << shift, shift + 7
        if byte < 128:
            yield number
            number = shift = 0


def stored_objects(dataset: Path, step: int) -> Iterator[tuple[str, Pixels, Pixels]]:
    query = """SELECT name, c.x_px, c.y_px, image, mask
               FROM objects JOIN crops c ON c.object_id = id JOIN object_details USING (object_id)
               WHERE mask NOT NULL AND id % ? = 0"""
    with closing(sqlite3.connect(dataset)) as database:
        for name, left, top, image, runs in database.execute(query, [step]):
            pixels = np.array(Image.open(io.BytesIO(image)).convert("L"))
            mask, row = np.zeros_like(pixels), -top
            for rows, begin, length in np.reshape(list(numbers_in(runs)), (-1, 3)):
                row += rows
                mask[row, begin - left : begin - left + length] = 1
            yield name, mask, pixels


def compare(source: str, step: int, dataset: Path) -> None:
    fulmar("import", DATA / source, "--out", dataset, "--pixel-size=1", "--sizes=mask")
    command: list[str | Path] = ["table", dataset, "traits", "--threads=1", "--measure-cut"]
    all_s = fulmar(*command).cpu_s
    same = fulmar(*command, *(f"--trait={name}" for name in OUR_SAME_SET))
    ours = {row["id"]: row for row in same.rows}
    objects = list(stored_objects(dataset, step))
    theirs = {}
    for name, mask, pixels in [objects[0], *objects]:  # The first loads its modules.
        start = time.process_time()
        region = regionprops(mask, pixels)[0]  # type: ignore[no-untyped-call]
        theirs[name] = {key: region[key] for key in SAME_SET} | {"s": time.process_time() - start}
    their_s = len(ours) * float(np.mean([row["s"] for row in theirs.values()]))
    print(f"{source}, {len(ours)} objects")
    for what, seconds in [("regionprops", their_s), ("the same set", same.cpu_s), ("all", all_s)]:
        print(f"  {what:14}{1e6 * seconds / len(ours):6.0f} us each {their_s / seconds:5.1f}x")


if __name__ == "__main__":
    for source, step in SETS.items():
        with tempfile.TemporaryDirectory() as folder:
            if (DATA / source).exists():
                compare(source, step, Path(folder, "d.fulmar"))
