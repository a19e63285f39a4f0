"""The conversions of export_bench.py in supervision. Give it the folder of the real data."""

import sys
import tempfile
import time
from pathlib import Path

from supervision import DetectionDataset


def main(data: Path) -> None:
    cells, fish = data / "bccd", data / "aquarium"
    readers = {
        "bccd": lambda: [
            DetectionDataset.from_pascal_voc(str(cells / "JPEGImages"), str(cells / "Annotations"))
        ],
        "aquarium": lambda: [
            DetectionDataset.from_yolo(
                str(fish / split / "images"), str(fish / split / "labels"), str(fish / "data.yaml")
            )
            for split in ("train", "valid")
        ],
    }
    for name, read in readers.items():
        with tempfile.TemporaryDirectory() as out:
            start = time.process_time()
            for index, part in enumerate(read()):  # type: ignore[no-untyped-call]
                part.as_coco(f"{out}/{index}", f"{out}/{index}.json")
            print(f"{name} to COCO with its images: {time.process_time() - start:.2f} CPU s")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
