"""Holds a fifth of a data set's classes out of training, and sees whether they come out as unknown.

Usage: unknowns_bench.py [DATA [TRAIN OPTION...]]. The baseline is the classifier's own score.
"""

import random
import sys
import tempfile
from pathlib import Path

from program import DATA, fulmar
from sklearn.metrics import roc_auc_score


def main(data: Path, options: list[str]) -> None:
    classes = sorted(folder.name for folder in (data / "train").iterdir())
    strange = set(random.Random(0).sample(classes, len(classes) // 5))
    print("Held out:", ", ".join(sorted(strange)))
    with tempfile.TemporaryDirectory() as name:
        known, model = Path(name) / "known", Path(name) / "model.onnx"
        for file in data.glob("*/*/*"):
            if file.parent.name not in strange:
                link = known / file.relative_to(data)
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(file.resolve())
        fulmar("train", known, "--out", model, *options)
        rows = fulmar("predict", data / "test", "--model", model).rows
    is_strange = [Path(row["file"]).parent.name in strange for row in rows]
    for column, sign in (("novelty", 1), ("score", -1)):
        area = roc_auc_score(is_strange, [sign * float(row[column]) for row in rows])
        print(f"AUROC by {column}: {area:.3f}")
    for wanted, words in ((True, "held-out"), (False, "learnt")):
        own = [row for row, one in zip(rows, is_strange, strict=True) if one == wanted]
        flagged = sum(row["label"] == "unknown" != row["best_label"] for row in own)
        print(f"Unknown among {len(own)} images of {words} classes: {flagged / len(own):.1%}")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        main(Path(sys.argv[1]), sys.argv[2:])
    else:
        main(DATA / "zoolake", ["--minutes", "5"])
