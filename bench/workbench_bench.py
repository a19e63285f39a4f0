"""The workbench on a million objects, through Chromium, beside the same queries in plain SQL.

With a folder as its argument, the dataset is made there once and kept.
"""

import io
import json
import shutil
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from playwright.sync_api import Page, sync_playwright
from program import ROOT
from served import serving

OBJECTS = 1_000_000
DIMENSIONS = 384
PICTURES = 64
FILL = f"""
PRAGMA application_id = {int.from_bytes(b"FLMR")}; PRAGMA user_version = 1;
CREATE TEMP VIEW n AS WITH RECURSIVE n(i) AS
  (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {OBJECTS}) SELECT i FROM n;
INSERT INTO models (id, name, sha256) VALUES (1, 'net', 'net');
INSERT INTO taxa (id, name) SELECT i, 'taxon ' || i FROM n LIMIT 100;
INSERT INTO samples (id, name, pixel_size_um, subsample_fraction) VALUES (1, 'dive', 27.5, 1);
INSERT INTO frames (id, sample_id, name, position, time, status, volume_l, depth_m)
SELECT i, 1, i, i, 1.7e9 + i / 5.0, 'ok', 0.114, abs(i % 2000 - 1000) / 25.0 FROM n
LIMIT {OBJECTS // 50};
INSERT INTO objects (id, name, sample_id, frame_id, area_px, esd_px, model_id)
SELECT i, printf('o%07d', i), 1, 1 + (i - 1) / 50, 30 + i % 997, sqrt((30 + i % 997) / 0.7854), 1
FROM n;
INSERT INTO predictions (object_id, model_id, taxon_id, score)
SELECT i, 1, 1 + i * 7919 % 1009 % 100, i * 104729 % 10007 / 10007.0 FROM n;
INSERT INTO labels (object_id, taxon_id, status, person, picked)
SELECT i, 1 + i % 100, 'validated', 'earlier', 'eye' FROM n WHERE i % 10 = 0;
INSERT INTO crops SELECT i, 0, 0, 0, 0, 0, 0,
  (SELECT image FROM pictures WHERE rowid = 1 + i * 31 % {PICTURES}) FROM n;
"""
QUERIES = {
    "a taxon": "label=taxon+7",
    "status and score": "status=predicted&score_from=0.5",
    "size, depth and time": "size_from=300&depth_to=20&time_from=2023-11-14T22:30",
    "by score": "order=score&descending=true",
    "by size": "order=size",
    "by likeness": "like=500000",
    "most to learn from": "queue=uncertain",
}
SQL_BY_SCORE = """SELECT o.id FROM objects o JOIN predictions p ON p.object_id = o.id
LEFT JOIN labels l ON l.id = (SELECT max(id) FROM labels WHERE object_id = o.id)
ORDER BY p.score DESC LIMIT 200"""

# Times are taken in the page, from an act until a condition holds and a frame has been drawn.
HELPERS = """
window.until = async (holds) => {
  while (!holds()) await new Promise((next) => setTimeout(next, 4));
  await new Promise(requestAnimationFrame);
  return performance.now();
};
window.shows = (old) => {
  const first = document.querySelector(".tile img");
  return first && first !== old && first.complete;
};
window.firstCrops = until(() => document.readyState === "complete" && shows());
"""
QUERY = """async (query) => {
  const [old, start] = [document.querySelector(".tile img"), performance.now()];
  performance.clearResourceTimings();
  location.hash = `#/sort?dataset=million.fulmar&${query}`;
  const end = await until(() => shows(old));
  const [call] = performance.getEntriesByType("resource").filter((e) => /gallery/.test(e.name));
  return [call.duration, end - start];
}"""
RELABEL = """async () => {
  const start = performance.now();
  document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
  const said = () => document.querySelector(".toast")?.innerText;
  return (await until(() => /10,000 objects/.test(said()))) - start;
}"""
SCROLL = """async () => {
  const gallery = document.querySelector(".gallery");
  const times = [];
  for (let frame = 0; frame < 120; frame++) {
    gallery.scrollTop += 25;
    times.push(await new Promise(requestAnimationFrame));
  }
  return times.slice(1).map((time, frame) => time - times[frame]);
}"""


def make_dataset(file: Path) -> None:
    random = np.random.default_rng(0)
    with closing(sqlite3.connect(file)) as database:
        database.executescript((ROOT / "src/fulmar/store/schema.sql").read_text())
        database.executescript("PRAGMA synchronous = OFF; CREATE TEMP TABLE pictures (image)")
        for width, height in random.integers(24, 110, (PICTURES, 2)).tolist():
            image, png = Image.new("L", (width, height), 255), io.BytesIO()
            ImageDraw.Draw(image).ellipse((4, 4, width - 5, height - 5), 90)
            image.save(png, "png")
            database.execute("INSERT INTO pictures VALUES (?)", [png.getvalue()])
        database.executescript(FILL)
        for first in range(1, OBJECTS, 50_000):
            vectors = random.integers(-100, 100, (50_000, DIMENSIONS), np.int8)
            database.executemany(
                "INSERT INTO embeddings (object_id, model_id, vector) VALUES (?, 1, ?)",
                enumerate(map(np.ndarray.tobytes, vectors), first),
            )
        database.commit()


def measure(tab: Page, link: str) -> None:
    tab.add_init_script(HELPERS)
    tab.goto(link)
    print(f"first crops, from a server just started: {tab.evaluate('firstCrops'):.0f} ms")
    tab.get_by_text("1,000,000 labelled").wait_for()
    print(f"counts and every filter ready: {tab.evaluate('performance.now()'):.0f} ms")
    tab.evaluate(QUERY, "like=1")
    print(f"likeness ready: {tab.evaluate('performance.now()'):.0f} ms")
    for name, query in QUERIES.items():
        tab.wait_for_timeout(300)
        answered, shown = tab.evaluate(QUERY, query)
        print(f"{name}: answered in {answered:.0f} ms, on screen in {shown:.0f} ms")
    tab.evaluate(QUERY, "unlabelled=true&order=shuffled")
    tab.get_by_label("Later objects").wait_for()
    gaps = np.array(tab.evaluate(SCROLL))
    print(f"scrolling 1,500 px/s: {1000 / gaps.mean():.0f} frames/s, longest {gaps.max():.0f} ms")
    tab.keyboard.press("Control+a")
    tab.keyboard.press("l")
    tab.get_by_role("combobox", name="Taxon").fill("taxon 1")
    print(f"10,000 relabelled, from key to acknowledgement: {tab.evaluate(RELABEL):.0f} ms")


def main(folder: Path) -> None:
    file = folder / "million.fulmar"
    if not file.exists():
        make_dataset(file)
    with closing(sqlite3.connect(file)) as database:
        start = time.perf_counter()
        database.execute(SQL_BY_SCORE).fetchall()
        print(f"baseline, by score in SQL: {1000 * (time.perf_counter() - start):.0f} ms")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1366, "height": 768})
        tab.add_init_script(
            f"if (origin != 'null') localStorage['fulmar.person'] = '{json.dumps('bench')}'"
        )
        with serving(file) as served, closing(browser):
            measure(tab, served.link)
            status = Path(f"/proc/{served.pid}/status").read_text()
            peak_kb = int(status.split("VmHWM:")[1].split()[0])
            print(f"the server's peak memory: {peak_kb / 1024:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
