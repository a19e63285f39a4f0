"""Labels picked by `queue uncertain`, beside labels picked at random, on ZooLake.

The true labels of `train` answer the queue. Both sets of labels are judged by the same linear
classifier on the stored embeddings. The argument is a dataset as for replay_bench; without one it
is made from $FULMAR_DATA/zoolake, which takes some minutes.
"""

import argparse
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from program import DATA, fulmar

Rows = NDArray[np.intp]
ROUNDS, EACH = 10, 100


class Crops:
    def __init__(self, dataset: Path) -> None:
        with closing(sqlite3.connect(dataset)) as database:
            rows = database.execute(
                "SELECT name, source, vector FROM objects o JOIN embeddings ON object_id = o.id"
            ).fetchall()
        self.row_of = {name: row for row, (name, _, _) in enumerate(rows)}
        self.splits = np.array([Path(source).parts[-3] for _, source, _ in rows])
        self.labels = np.array([Path(source).parts[-2] for _, source, _ in rows])
        vectors = np.array([np.frombuffer(vector, np.int8) for _, _, vector in rows], np.float32)
        self.vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def accuracy(self, labelled: Rows, split: str) -> float:
        """Of linear discriminant analysis with a shrunken covariance."""
        vectors = self.vectors[labelled]
        names, classes, counts = np.unique(
            self.labels[labelled], return_inverse=True, return_counts=True
        )
        means = np.array([vectors[classes == kind].mean(0) for kind in range(len(names))])
        covariance = np.cov((vectors - means[classes]).T)
        covariance += np.eye(len(covariance)) * 0.5 * np.trace(covariance) / len(labelled)
        weights = np.linalg.solve(covariance, means.T)
        scored = self.splits == split
        scores = self.vectors[scored] @ weights - (means * weights.T).sum(1) / 2 + np.log(counts)
        return float(np.mean(names[scores.argmax(1)] == self.labels[scored]))


def picked_by_the_queue(dataset: Path, crops: Crops) -> Rows:
    with closing(sqlite3.connect(dataset)) as database, database:
        database.execute("UPDATE objects SET retired = 1 WHERE '/' || source NOT LIKE '%/train/%'")
    names: list[str] = []
    answers = dataset.with_suffix(".csv")
    for _ in range(ROUNDS):
        queue = [row["id"] for row in fulmar("queue", dataset, "uncertain", "--count", EACH).rows]
        lines = (f"{name},{crops.labels[crops.row_of[name]]}\n" for name in queue)
        answers.write_text("id,label\n" + "".join(lines))
        fulmar("label", dataset, "--file", answers)
        names += queue
    return np.array([crops.row_of[name] for name in names])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, nargs="?")
    parser.add_argument("--split", default="test")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        dataset = Path(folder) / "d.fulmar"
        if options.dataset:
            shutil.copy(options.dataset, dataset)
        else:
            zoolake = DATA / "zoolake"
            fulmar("import", zoolake, "--folders", "samples", "--out", dataset)
            fulmar("cluster", dataset)
        crops = Crops(dataset)
        picked = picked_by_the_queue(dataset, crops)
    for count in (500, 1000):
        print(f"{crops.accuracy(picked[:count], options.split):.3f}  {count} from the queue")
    random = np.random.default_rng(1)
    pool = np.flatnonzero(crops.splits == "train")
    for count in (1000, 2000):
        found = [crops.accuracy(random.choice(pool, count, False), options.split) for _ in range(5)]
        print(f"{np.mean(found):.3f}  baseline: {count} at random (sd {np.std(found, ddof=1):.3f})")


if __name__ == "__main__":
    main()
