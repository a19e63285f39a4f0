"""Wall time of Python's calls and the workbench's requests, on a small and a large dataset.

Python's baseline is the same command on the command line, and a request's is one that does nothing.
With a folder as its argument, the datasets are made there once and kept.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import program
from served import serving

import fulmar

Timings = Iterator[tuple[str, float]]
TABLES = ("objects", "frames", "concentration", "sizes", "biomass", "diversity")
ME = {"person": "bench"}
REQUESTS: list[tuple[str, object]] = [
    ("jobs", None),
    ("workspace", None),
    ("commands", None),
    ("overview", None),
    ("counts", {}),
    ("gallery", {"limit": 200}),
    ("gallery", {"order": "size"}),
    ("gallery", {"like": [7]}),
    ("gallery", {"queue": "uncertain"}),
    ("crop?id=7&side=128", None),
    ("layout", {}),
    ("clusters", None),
    ("label", {**ME, "objects": list(range(1, 201)), "label": "copepod"}),
    ("suggestions", None),
    ("gallery", {"like_label": "copepod"}),
    ("tag", {**ME, "objects": list(range(1, 201)), "tag": "eggs", "present": True}),
    ("undo", ME),
    ("actions", None),
    ("download?path=d.fulmar", None),
    ("check", {"command": "summary", "settings": {"dataset": "d.fulmar"}}),
    ("run", {"command": "summary", "settings": {"dataset": "d.fulmar"}}),
    ("run", {"command": "table", "settings": {"datasets": "d.fulmar", "table": "concentration"}}),
]


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def make_dataset(crops: Path, file: Path) -> None:
    program.fulmar("import", crops, "--out", file, "--pixel-size", 68, "--folders", "samples")
    samples = {row["sample"] for row in program.fulmar("table", file, "frames").rows}
    sheet = file.with_name("samples.csv")
    sheet.write_text("sample,volume_l,split\n" + "".join(f"{name},100,1\n" for name in samples))
    program.fulmar("import", sheet, "--out", file)
    program.fulmar("predict", file)
    for command in ("cluster", "layout"):
        program.fulmar(command, file, "--model", "bundled")


def from_python(file: Path) -> Timings:
    yield "open", milliseconds(lambda: fulmar.open(file))
    dataset = fulmar.open(file)
    names = dataset.objects()["id"][:100]  # Loads pandas.
    yield "summary()", milliseconds(dataset.summary)
    for name in TABLES:
        yield f"table('{name}')", milliseconds(partial(dataset.table, name, progress=False))
        yield "  the command", 1000 * program.fulmar("table", file, name).wall_s
    yield "crop(id), each", statistics.mean(milliseconds(partial(dataset.crop, n)) for n in names)
    yield "mask(id), each", statistics.mean(milliseconds(partial(dataset.mask, n)) for n in names)
    yield "crops(), all", milliseconds(lambda: list(dataset.crops(progress=False)))


def from_the_workbench(file: Path) -> Timings:
    with serving(file) as served:
        for route, body in REQUESTS:
            yield f"{route} {body or ''}"[:70], milliseconds(partial(served.call, route, body))


def main(folder: Path) -> None:
    files = [folder / size / "d.fulmar" for size in ("small", "large")]
    for file, crops in zip(files, ("ndsb/test", "ndsb"), strict=True):
        if not file.exists():
            make_dataset(program.DATA / crops, file)
    print("   3,036   27,328 crops")
    for timings in (from_python, from_the_workbench):
        small, large = (list(timings(file)) for file in files)
        for (name, small_ms), (_, large_ms) in zip(small, large, strict=True):
            print(f"{small_ms:8.1f} {large_ms:8.1f} ms  {name}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
