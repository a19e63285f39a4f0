"""`table` and `report` on a million objects, beside reading them into pandas and grouping there."""

import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from program import FULMAR, run

OBJECTS_IN_FRAME = 50
FILL = """
WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < {frames})
INSERT INTO frames (id, sample_id, name, position, time, status, volume_l, depth_m)
SELECT i, 1, i, i, (SELECT time FROM frames) + i / 5.0, 'ok', 0.114, abs(i % 2000 - 1000) / 25.0
FROM n;
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {frames} * {each})
INSERT INTO objects
(id, name, sample_id, frame_id, x_px, y_px, area_px, major_px, minor_px, model_id)
SELECT i, i, 1, 1 + (i - 1) / {each}, i % 2448, i % 2048, 30 + i % 997, 20, 10, 1 FROM n;
INSERT INTO predictions (object_id, model_id, taxon_id, score)
SELECT id, 1, 1 + id * 7919 % 1009 % 20, 0.8 FROM objects;
"""
PANDAS = """
import sqlite3, sys, pandas
rows = pandas.read_sql('''SELECT depth_m, taxon_id, weight FROM
    (SELECT o.id, f.depth_m, o.weight FROM objects o JOIN frames f ON f.id = frame_id)
    JOIN predictions ON object_id = id''', sqlite3.connect(sys.argv[1]))
print(rows.groupby([rows.depth_m // 4, 'taxon_id']).weight.sum())
"""


def cost(*command: str | Path) -> str:
    done = run(*command, keep_output=False)
    return f"{done.cpu_s:6.2f} s {done.peak_mb:5.0f} MB"


def make_dataset(folder: Path, frames: int) -> Path:
    """One empty processed frame, which brings the schema and the model, and then many rows."""
    dataset = folder / "d.fulmar"
    blank = ["--frames=1", "--objects=0", "--dirt=0", "--width=64", "--height=64"]
    cost(FULMAR, "simulate", "frames", "--out", folder / "in", *blank)
    cost(FULMAR, "process", folder / "in", "--config", folder / "in/config.toml", "--out", dataset)
    with closing(sqlite3.connect(dataset)) as database:
        database.executescript(FILL.format(frames=frames, each=OBJECTS_IN_FRAME))
    return dataset


def main() -> None:
    print("CPU time and peak memory")
    for frames in (2_000, 20_000):
        with tempfile.TemporaryDirectory() as name:
            dataset = make_dataset(Path(name), frames)
            print(f"{frames * OBJECTS_IN_FRAME:,} objects in {frames:,} frames")
            print(cost(sys.executable, "-c", PANDAS, dataset), " baseline: pandas, counts alone")
            for words in ("concentration --by depth:4", "sizes", "objects", "biomass --by depth:4"):
                print(cost(FULMAR, "table", dataset, *words.split()), f" table {words}")
            spent = cost(FULMAR, "report", dataset)
            print(
                spent, f" report ({dataset.with_suffix('.html').stat().st_size / 1e6:.2f} MB page)"
            )


if __name__ == "__main__":
    main()
