"""Corrected abundance beside plain counting, with a real classifier's mistakes.

Surveys of 12 days and 3 depths are put together from crops that the bundled model never saw, with
class shares unlike those it learnt, and a bloom. The true labels answer the random subsample.
Another model's mistakes can be given as a table with the columns truth, best_label and score.
"""

import argparse
import csv
import sqlite3
import sys
import tempfile
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from program import DATA, ROOT, fulmar

DAYS, DEPTHS, VOLUME_L = 12, (5, 15, 25), 100
Crops = dict[str, list[tuple[str, float]]]  # By true class: each crop's prediction and score.
Floats = NDArray[np.float64]


def classified_crops(table: Path | None) -> Crops:
    if table:
        rows = list(csv.DictReader(table.read_text().splitlines()))
    else:
        sys.path.append(str(ROOT / "models"))
        from recipe import group_of

        ndsb = DATA / "ndsb"
        rows = fulmar("predict", ndsb / "val", ndsb / "test", "--threads", 1).rows
        rows = [row | {"truth": group_of(Path(row["file"]).parent.name)} for row in rows]
    crops: Crops = defaultdict(list)
    for row in rows:
        crops[row["truth"]].append((row["best_label"], float(row["score"])))
    return dict(sorted(crops.items()))


def true_rates(crops: Crops, random: np.random.Generator) -> tuple[Floats, int]:
    """Expected objects by day, depth and class, and the class that blooms."""
    usual = np.array([len(some) for some in crops.values()], float)
    shift = random.normal(0, 1, len(usual))
    walk = random.normal(0, 0.25, (DAYS, 1, len(usual))).cumsum(0)
    rates = usual * np.exp(shift + walk + random.normal(0, 0.5, (1, len(DEPTHS), len(usual))))
    rates *= 600 / rates.sum(2).mean()
    bloom = int(random.choice(np.flatnonzero(usual >= np.median(usual))))
    peak = np.exp(-0.5 * ((np.arange(DAYS) - random.uniform(4, 9)) / 1.2) ** 2)
    rates[:, :, bloom] += np.outer(peak, [2000, 600, 100])
    return rates, bloom


def write_survey(
    file: Path, crops: Crops, counts: NDArray[np.int64], drifts: bool, random: np.random.Generator
) -> list[str]:
    """Returns each object's truth. With drift, mistakes have three times the odds from day 8 on."""
    truths: list[str] = []
    names = sorted({*crops, *(label for some in crops.values() for label, _ in some)})
    number = {name: index for index, name in enumerate(names, 1)}
    with closing(sqlite3.connect(file)) as database, database:
        database.executescript("BEGIN;" + (ROOT / "src/fulmar/store/schema.sql").read_text())
        database.execute(f"PRAGMA application_id = {int.from_bytes(b'FLMR')}")
        database.execute("PRAGMA user_version = 1")
        database.execute("INSERT INTO models (name, sha256) VALUES ('net', 'net')")
        database.executemany("INSERT INTO taxa (name, id) VALUES (?, ?)", number.items())
        for sample, (day, layer) in enumerate(np.ndindex(DAYS, len(DEPTHS)), 1):
            database.execute(
                "INSERT INTO samples (id, name, volume_l, subsample_fraction, time, depth_from_m)"
                " VALUES (?, ?, ?, 1, ?, ?)",
                (sample, sample, VOLUME_L, 86400 * (19998.5 + day), DEPTHS[layer]),
            )
            rows = []
            for (truth, some), count in zip(crops.items(), counts[day, layer], strict=True):
                odds = np.array([1 + 2 * (drifts and day >= 8 and p != truth) for p, _ in some])
                for pick in random.choice(len(some), count, p=odds / odds.sum()):
                    truths.append(truth)
                    rows.append((len(truths), number[some[pick][0]], some[pick][1]))
            database.executemany(
                "INSERT INTO objects (id, name, sample_id, model_id) VALUES (?, ?, ?, 1)",
                [(row[0], row[0], sample) for row in rows],
            )
            database.executemany("INSERT INTO predictions VALUES (?, 1, ?, ?, NULL, 0)", rows)
    return truths


@dataclass
class Scores:
    plain: float = 0  # Summed errors, against the objects that were really there.
    corrected: float = 0
    objects: float = 0
    covered: dict[str, list[bool]] = field(default_factory=lambda: defaultdict(list))

    def add(self, row: dict[str, str], count: float, rate: float, blooms: bool) -> None:
        litres = float(row["volume_l"])
        self.plain += abs(float(row["per_l_uncorrected"]) * litres - count)
        self.corrected += abs(float(row["per_l"]) * litres - count)
        self.objects += count
        holds = float(row["per_l_low"]) <= rate / litres <= float(row["per_l_high"])
        for kind, belongs in (("all", True), ("50 or more", rate >= 50), ("bloom", blooms)):
            if belongs:
                self.covered[kind].append(holds)

    def __str__(self) -> str:
        coverage = ", ".join(
            f"{kind} {np.mean(of):.1%}" for kind, of in sorted(self.covered.items())
        )
        return (
            f"error {self.corrected / self.objects:5.1%}, plain {self.plain / self.objects:5.1%}"
            f" ({self.corrected / self.plain:.2f}); covered: {coverage}"
        )


def trial(crops: Crops, labels: int, drifts: bool, seed: int, scores: dict[str, Scores]) -> None:
    random = np.random.default_rng(seed)
    rates, bloom = true_rates(crops, random)
    counts = random.poisson(rates)
    with tempfile.TemporaryDirectory() as folder:
        file, answers = Path(folder) / "d.fulmar", Path(folder) / "answers.csv"
        truths = write_survey(file, crops, counts, drifts, random)
        fulmar("subsample", file, "--count", labels, "--seed", seed)
        drawn = [row["id"] for row in fulmar("queue", file, "random").rows]
        answers.write_text("id,label\n" + "".join(f"{i},{truths[int(i) - 1]}\n" for i in drawn))
        fulmar("label", file, "--file", answers)
        for by, axes in (("label", (0, 1)), ("time:1d", (1,)), ("depth:10", (0,)), ("sample", ())):
            rows = fulmar("table", file, "concentration", "--by", by).rows
            for kind, name in enumerate(crops):
                own = [row for row in rows if row["label"] == name]
                if by == "sample":
                    own.sort(key=lambda row: int(row["sample"]))
                truth = (np.ravel(of[:, :, kind].sum(axes)) for of in (counts, rates))
                for row, count, rate in zip(own, *truth, strict=False):
                    scores[by].add(row, count, rate, kind == bloom)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--predictions", type=Path)
    parser.add_argument("--labels", type=int, default=1000)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1000)
    options = parser.parse_args()
    crops = classified_crops(options.predictions)
    for drifts in (False, True):
        print("Shifted shares, and images that drift" if drifts else "Shifted shares")
        scores: dict[str, Scores] = defaultdict(Scores)
        for seed in range(options.seed, options.seed + options.trials):
            trial(crops, options.labels, drifts, seed, scores)
        for by, found in scores.items():
            print(f"  --by {by:9} {found}")


if __name__ == "__main__":
    main()
