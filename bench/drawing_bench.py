"""What someone who draws waits for, through the API, beside a request that does nothing."""

import itertools
import sqlite3
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from program import fulmar
from served import Served, serving

ROUNDS = 7
MORE_FRAMES = """
WITH RECURSIVE n(i) AS (SELECT 100 UNION ALL SELECT i + 1 FROM n WHERE i < 100099)
INSERT INTO frames (sample_id, name, position, status, width_px, height_px)
SELECT 1, i, i, 'ok', 2448, 2048 FROM n
"""


def measure(served: Served) -> None:
    call = served.call

    def report(name: str, action: Callable[[int], object]) -> None:
        stamps = [time.perf_counter()]
        for number in range(1, ROUNDS + 1):
            action(number)
            stamps.append(time.perf_counter())
        median_s = statistics.median(end - start for start, end in itertools.pairwise(stamps))
        print(f"{name:45}{1000 * median_s:6.0f} ms")

    def save(number: int) -> None:
        box = {"x": 9 * number, "y": 9, "width": 50, "height": 50}
        call("draw/frame?frame=1", {"objects": [{"name": f"n{number}", "label": "a", "box": box}]})

    report("nothing (the list of jobs)", lambda _: call("jobs"))
    report("a raw frame of 2448 x 2048 RGB, as PNG", lambda n: call(f"draw/image?frame={n}"))
    report("its objects", lambda n: call(f"draw/frame?frame={n}"))
    report("saving a box on it", save)
    whole = "x=0&y=0&width=2448&height=2048&size=70"
    report("superpixels of all of it", lambda _: call(f"draw/superpixels?frame=1&{whole}"))
    with closing(sqlite3.connect(served.dataset)) as database, database:
        database.execute(MORE_FRAMES)
    report("the list of images, among 100,000", lambda n: call(f"draw/frames?index={9999 * n}"))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        frames, dataset = Path(name) / "frames", Path(name) / "dive.fulmar"
        size = "--width", "2448", "--height", "2048", "--frames", str(ROUNDS), "--objects", "100"
        fulmar("simulate", "frames", *size, "--out", frames)
        fulmar("process", frames, "--out", dataset)
        with serving(dataset) as served:
            measure(served)


if __name__ == "__main__":
    main()
