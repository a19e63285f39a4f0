"""Time and memory of each export at two sizes, and of converting real annotations."""

import io
import sqlite3
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image
from program import DATA, ROOT, fulmar

FORMATS = ["parquet", "netcdf", "stats", "dwca", "ecotaxa", "coco"]


def build(file: Path, objects: int) -> None:
    """A dive with 20 objects a frame in 10 classes, each with a crop of 32 x 32 px."""
    crop = io.BytesIO()
    Image.fromarray(np.random.default_rng(1).integers(200, 216, (32, 32), "u1")).save(crop, "PNG")
    database = sqlite3.connect(file)
    database.executescript(f"""
      {(ROOT / "src/fulmar/store/schema.sql").read_text()}
      PRAGMA application_id = {int.from_bytes(b"FLMR")}; PRAGMA user_version = 1;
      CREATE TEMP TABLE n AS WITH RECURSIVE n(i) AS (
        SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT {objects}) SELECT i FROM n;
      INSERT INTO samples (id, name, pixel_size_um, subsample_fraction) VALUES (1, 'dive', 27.5, 1);
      INSERT INTO models (id, name, sha256) VALUES (1, 'net', 'net');
      INSERT INTO taxa (id, name, aphia_id) SELECT i + 1, 'class' || i, 1 + i FROM n LIMIT 10;
      INSERT INTO frames (id, sample_id, name, position, time, status, volume_l, depth_m, latitude,
                          longitude, width_px, height_px)
        SELECT i + 1, 1, 'f' || i, i, 1.6e9 + i / 5.0, 'ok', 0.1, i % 400 / 10.0, 63 + i * 1e-6, 10,
               2448, 2048 FROM n LIMIT {objects // 20};
      INSERT INTO objects (id, name, sample_id, frame_id, box_x_px, box_y_px, box_width_px,
                           box_height_px, x_px, y_px, area_px, major_px, minor_px, model_id)
        SELECT i, 'dive_' || i, 1, 1 + i / 20, i % 2000, i % 1999, 20, 24, i % 2000 + sin(i),
               i % 1999 + cos(i), 300 + 99 * sin(i), 24 + cos(i), 18 + sin(i), 1 FROM n;
      INSERT INTO predictions SELECT i, 1, 1 + i % 10, abs(sin(i)) FROM n;
      INSERT INTO crops SELECT i, 0, 0, 0, 0, 0, 0, x'{crop.getvalue().hex()}' FROM n;
    """)
    database.close()


def pyecotaxa_seconds(archive: Path, out: Path) -> float:
    """To write the same table and images, which it is given in memory."""
    from pyecotaxa.archive import Archive, write_tsv

    with Archive(str(archive)) as source:
        [(name, table)] = source.iter_tsv()
    image = zipfile.ZipFile(archive).read(table.img_file_name[0])
    start = time.process_time()
    with Archive(str(out), "w") as target:
        for file in table.img_file_name:
            target.write_member(file, image, compress_hint=False)
        with target.open(name, "w") as member:
            write_tsv(table, member)
    return time.process_time() - start


def exports(folder: Path, objects: int, with_peer: bool) -> None:
    dataset = folder / f"{objects}.fulmar"
    build(dataset, objects)
    for name in FORMATS:
        out = folder / f"{objects}-{name}{'.json' if name == 'coco' else ''}"
        cost = fulmar("export", dataset, "--format", name, "--out", out)
        print(f"{objects:>9} objects to {name:<8} {cost.cpu_s:6.2f} CPU s {cost.peak_mb:5.0f} MB")
    if with_peer:
        seconds = pyecotaxa_seconds(folder / f"{objects}-ecotaxa", folder / "peer.zip")
        print(f"{objects:>9} objects by pyecotaxa {seconds:6.2f} CPU s")


def conversions(folder: Path) -> None:
    for name in ("bccd", "aquarium"):
        source = DATA / name
        if not source.exists():
            print(f"skipped: no real data at {source}")
            continue
        dataset = folder / f"{name}.fulmar"
        seconds = fulmar("import", source, "--out", dataset).cpu_s
        seconds += fulmar("export", dataset, "--format", "coco", "--out", folder / name).cpu_s
        print(f"{name} to COCO with its images: {seconds:.2f} CPU s")


def main(objects: int = 100_000) -> None:
    with tempfile.TemporaryDirectory() as folder:
        conversions(Path(folder))
        # The peer comes last: a child's peak memory starts from its parent's.
        exports(Path(folder), 10 * objects, with_peer=False)
        exports(Path(folder), objects, with_peer=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
