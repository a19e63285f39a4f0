"""Times the Python path from IFCB bins to measured objects, and compares its results with ours.

Needs WHOI's pyifcb and ifcb-features, both from GitHub:
    OMP_NUM_THREADS=1 python ifcb_features_path.py FOLDER_OF_BINS [D.fulmar]
"""

import io
import sqlite3
import sys
import time
from pathlib import Path

import ifcb
import numpy as np
from ifcb.data.stitching import InfilledImages
from ifcb_features.all import compute_features
from PIL import Image


def main(folder: str, dataset: str | None = None) -> None:
    start = time.process_time()
    found = {}
    for adc in sorted(Path(folder).rglob("*.adc")):
        sample = ifcb.open_raw(str(adc))
        images = InfilledImages(sample) if adc.name.startswith("IFCB") else sample.images
        for number, image in images.items():
            found[f"{adc.stem}_{number:05}"] = image, dict(compute_features(image)[1])["Area"]
    each_ms = 1000 * (time.process_time() - start) / len(found)
    print(f"{len(found)} objects, {each_ms:.1f} CPU ms each")
    if dataset is None:
        return
    query = "SELECT name, area_px, image FROM objects JOIN crops ON object_id = id"
    rows = sqlite3.connect(dataset).execute(query).fetchall()
    crops = {name: np.array(Image.open(io.BytesIO(png))) for name, _, png in rows}
    same = sum(np.array_equal(crop, found[name][0]) for name, crop in crops.items())
    ratios = [np.sqrt(area / found[name][1]) for name, area, _ in rows if area and found[name][1]]
    print(f"{same} of {len(rows)} crops have the same pixels")
    print(f"diameter, ours over theirs: quartiles {np.percentile(ratios, [25, 50, 75]).round(2)}")


if __name__ == "__main__":
    main(*sys.argv[1:3])
