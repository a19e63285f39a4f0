"""Import: IFCB bins to measured objects on one thread, and a large EcoTaxa table.

bench/peers/ifcb_features_path.py times the Python path on the same bins.
"""

import random
import shutil
import sys
import tempfile
from pathlib import Path

from program import DATA, Run, fulmar

BINS = DATA / "instruments/ifcb"
PEER_MS_PER_OBJECT = 40.0


def timed_import(source: Path) -> Run:
    return fulmar("import", source, "--out", source.with_suffix(".fulmar"), "--threads=1", "--json")


def copy_bins(folder: Path, years: int) -> Path:
    folder.mkdir()
    for file in [*BINS.glob("v1/*"), *BINS.glob("v2/*")]:
        for year in map(str, range(1900, 1900 + years)):
            shutil.copyfile(file, folder / file.name.replace("2012", year).replace("2013", year))
    return folder


def write_table(file: Path, rows: int) -> Path:
    """100 columns, as from a ZooScan: 70 measurements and 20 fields of the sample."""
    draw = random.Random(1)
    names = ["object_id", "sample_id", "acq_sub_part", "sample_tot_vol", "object_date"]
    names += ["object_time", "object_lat", "object_lon", "object_annotation_status"]
    names += ["object_annotation_category", "object_area", "object_major", "object_minor"]
    names += [f"object_feature{n}" for n in range(67)] + [f"sample_note{n}" for n in range(20)]
    features = ["\t".join(f"{draw.uniform(1, 999):.3f}" for _ in range(70)) for _ in range(1000)]
    notes = "\t".join(["thalassa"] * 20)
    with file.open("w") as table:
        table.write("\t".join(names) + "\n")
        for row in range(rows):
            sample = f"net_{row // 2000}"
            status = "validated" if row % 3 else "predicted"
            table.write(
                f"{sample}_{row % 2000}\t{sample}\t8\t203.5\t20230626\t082800\t47.846\t-15.437\t"
                f"{status}\ttaxon{row % 90}\t{features[row % 1000]}\t{notes}\n"
            )
    return file


def main(rows: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        if BINS.exists():
            done = timed_import(copy_bins(Path(folder, "bins"), 150))
            objects = done.facts["objects"]
            each_ms = 1000 * done.cpu_s / objects
            print(
                f"IFCB, {objects} objects: {each_ms:.2f} CPU ms each, {done.peak_mb:.0f} MB; "
                f"ifcb-features took {PEER_MS_PER_OBJECT} ms "
                f"({PEER_MS_PER_OBJECT / each_ms:.0f}x, target 10x)"
            )
        done = timed_import(write_table(Path(folder, "ecotaxa.tsv"), rows))
        print(
            f"EcoTaxa, {done.facts['objects']} rows of 100 columns: {done.wall_s:.1f} s "
            f"({done.cpu_s:.1f} CPU s), {done.peak_mb:.0f} MB; target for a million 30 s and 500 MB"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
