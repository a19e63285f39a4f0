"""COCO mAP by `evaluate`, reading included, beside pycocotools on the same files."""

import json
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

from program import ROOT, fulmar

sys.path.append(str(ROOT / "tests"))
cases = import_module("coco_cases")


def main(images: int) -> None:
    print("CPU seconds")
    for kind, classes, most_false in (("bbox", 20, 190), ("segm", 5, 40), ("keypoints", 1, 30)):
        with tempfile.TemporaryDirectory() as name:
            truth, results = cases.write_case(Path(name), kind, images, classes, most_false)
            found = len(json.loads(results.read_text()))
            start = time.process_time()
            expected, scoring = cases.reference_scores(truth, results, kind)
            theirs = time.process_time() - start
            done = fulmar("evaluate", truth, "--predictions", results, "--json")
        scores, ours = done.facts, done.cpu_s
        gap = max(abs(scores[key] - value) for key, value in expected.items())
        print(
            f"{kind:9} {images} images, {found} found: pycocotools {theirs:.2f} ({scoring:.2f} "
            f"scoring), fulmar {ours:.3f}: {theirs / ours:.1f} times as fast, {gap:.0e} apart"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
