"""`process`, on frames drawn here and not by fulmar's own simulator."""

import contextlib
import datetime
import resource
import signal
import sqlite3
import subprocess
import time

import numpy as np
import pytest
from PIL import Image

START = datetime.datetime(2024, 5, 1, 12, 0, 0)
CALIBRATION = ["--pixel-size", 20, "--path-length", 12]
FRAME_L = 200 * 240 * 0.02**2 * 12e-6


def frame(number, extra=()):
    """Three discs of 8, 14 and 24 px, somewhere new each time, and a speck of dirt."""
    random = np.random.default_rng(number)
    y, x = np.mgrid[:200, :240]
    light = np.full((200, 240), 200.0)
    discs = [(40 + 70 * i, random.uniform(30, 150), d) for i, d in enumerate((8, 14, 24))]
    for centre_x, centre_y, diameter in [*discs, (20, 185, 9), *extra]:
        cover = np.clip(diameter / 2 + 0.5 - np.hypot(x - centre_x, y - centre_y), 0, 1)
        light *= 1 - 0.7 * cover
    return (light + random.normal(0, 2, light.shape)).round().astype(np.uint8)


def stem(number):
    return (START + datetime.timedelta(seconds=number / 5)).strftime("D%Y%m%dT%H%M%S.%f")


def save_array(path, pixels):
    with open(path, "wb") as file:
        np.save(file, pixels)


def rgb(pixels):
    return np.dstack([pixels] * 3)


def write_frames(folder, numbers, draw=frame):
    folder.mkdir(exist_ok=True, parents=True)
    for number in numbers:
        save_array(folder / f"{stem(number)}.silc", rgb(draw(number)))
    return folder


def objects_of(fulmar, dataset, columns=("frame", "x_px", "y_px", "area_px", "label", "score")):
    return [tuple(row[c] for c in columns) for row in fulmar.rows("table", dataset, "objects")]


def sizes_of(fulmar, dataset):
    return np.array(objects_of(fulmar, dataset, ("x_px", "y_px", "area_px")), dtype=float)


def stored_frames(dataset):
    try:
        with contextlib.closing(sqlite3.connect(f"file:{dataset}?mode=rw", uri=True)) as opened:
            return opened.execute("SELECT count(*) FROM frames").fetchone()[0]
    except sqlite3.OperationalError:
        return 0


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.fulmar"


def test_every_frame_gives_its_objects_sizes_and_volume(fulmar, tmp_path, out):
    fulmar.run("process", write_frames(tmp_path / "in", range(20)), "--out", out, *CALIBRATION)
    frames = fulmar.rows("table", out, "frames")
    assert [(row["status"], row["objects"]) for row in frames] == [("ok", "3")] * 20
    assert frames[1]["time"] == "2024-05-01T12:00:00.200000Z"
    assert float(frames[0]["volume_l"]) == pytest.approx(FRAME_L)
    diameters = sorted(float(row["esd_um"]) / 20 for row in fulmar.rows("table", out, "objects"))
    assert diameters == pytest.approx([8] * 20 + [14] * 20 + [24] * 20, abs=0.3)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "out.fulmar"]


def scattered_discs(number, count, least_gap=-np.inf):
    """Discs of 10 px, anywhere in a square of 600 px that lies well inside the frame."""
    random = np.random.default_rng(number)
    centres = np.empty((0, 2))
    while len(centres) < count:
        centre = random.uniform(20, 620, 2)
        if np.all(np.hypot(*(centres - centre).T) - 10 > least_gap):
            centres = np.vstack([centres, centre])
    light = np.full((640, 640), 200.0)
    for x, y in centres:
        near = np.s_[int(y) - 8 : int(y) + 9, int(x) - 8 : int(x) + 9]
        rows, columns = np.mgrid[near]
        light[near] *= 1 - 0.7 * np.clip(5.5 - np.hypot(columns - x, rows - y), 0, 1)
    return (light + random.normal(0, 2, light.shape)).round().astype(np.uint8)


@pytest.mark.parametrize(("least_gap", "found"), [(-np.inf, 0.8), (4, 1)])
def test_objects_that_hide_each_other_are_made_up_for(fulmar, tmp_path, out, least_gap, found):
    write_frames(tmp_path / "in", range(8), lambda number: scattered_discs(number, 400, least_gap))
    fulmar.run("process", tmp_path / "in", "--out", out, "--model", "none", *CALIBRATION)
    weights = [float(row["weight"]) for row in fulmar.rows("table", out, "objects")]
    assert len(weights) / 3200 == pytest.approx(found, abs=0.03)
    for_the_border = (640 / 628) ** 2
    assert sum(weights) / 3200 == pytest.approx(for_the_border, rel=0.04)
    total = fulmar.rows("table", out, "biomass")[0]
    found_mm3 = float(total["biovolume_mm3_per_l"]) * float(total["volume_l"])
    true_mm3 = 3200 * for_the_border * np.pi / 6 * 0.2**3
    assert found_mm3 == pytest.approx(true_mm3, rel=0.1)
    as_spheres = sum(float(row["ul_per_l"]) for row in fulmar.rows("table", out, "sizes"))
    # A pair that is taken for one sphere is too large.
    assert 0.95 < as_spheres * float(total["volume_l"]) / true_mm3 < 1.2


def test_a_frame_whose_objects_mostly_run_together_is_left_out(fulmar, tmp_path, out):
    scene = ["--frames", 8, "--width", 800, "--height", 800, "--objects", 450, "--no-layers"]
    fulmar.run("simulate", "frames", "--out", tmp_path / "in", *scene)
    assert "--segmenter" in fulmar.run("process", tmp_path / "in", "--out", out).stderr
    assert {row["status"] for row in fulmar.rows("table", out, "frames")} == {"overcrowded"}


WRITERS = {
    "msilc": lambda path, pixels: save_array(path, pixels[..., None]),
    "silc_mono": save_array,
    "npy": lambda path, pixels: save_array(path, np.asfortranarray(rgb(pixels))),
    "PNG": lambda path, pixels: Image.fromarray(rgb(pixels)).save(path),
    "bmp": lambda path, pixels: Image.fromarray(pixels).save(path),
    "tif": lambda path, pixels: Image.fromarray(pixels.astype(np.uint16) * 16).save(path),
    "jpg": lambda path, pixels: Image.fromarray(pixels).save(path, quality=95),
    "bsilc": save_array,
}


@pytest.mark.parametrize("extension", WRITERS)
def test_the_same_pixels_give_the_same_objects_in_every_format(fulmar, tmp_path, out, extension):
    fulmar.run("process", write_frames(tmp_path / "silc", range(8)), "--out", out)
    (tmp_path / "other").mkdir()
    for number in range(8):
        WRITERS[extension](tmp_path / "other" / f"frame{number * 3}.{extension}", frame(number))
    fulmar.run("process", tmp_path / "other", "--out", tmp_path / "other.fulmar")
    tolerance = {"tif": 0.005, "jpg": 0.04, "bsilc": 0.04}.get(extension, 0)
    other = sizes_of(fulmar, tmp_path / "other.fulmar")
    np.testing.assert_allclose(other, sizes_of(fulmar, out), rtol=tolerance)


def test_pages_of_a_tiff_and_a_video_are_frames(fulmar, tmp_path):
    pages = [Image.fromarray(frame(number)) for number in range(12)]
    pages[0].save(tmp_path / "stack.tif", save_all=True, append_images=pages[1:])
    encode = [
        "ffmpeg",
        "-v",
        "error",
        "-f",
        "rawvideo",
        "-pix_fmt",
        "gray",
        "-s",
        "240x200",
        "-r",
        "4",
        "-i",
        "-",
        "-c:v",
        "ffv1",
    ]
    raw = b"".join(page.tobytes() for page in pages)
    subprocess.run([*encode, tmp_path / "D20240501T120000.avi"], input=raw, check=True)
    fulmar.run("process", tmp_path / "stack.tif", "--out", tmp_path / "tiff.fulmar")
    fulmar.run("process", tmp_path / "D20240501T120000.avi", "--out", tmp_path / "video.fulmar")
    sizes = sizes_of(fulmar, tmp_path / "tiff.fulmar")
    assert len(sizes) == 36
    np.testing.assert_array_equal(sizes_of(fulmar, tmp_path / "video.fulmar"), sizes)
    frames = fulmar.rows("table", tmp_path / "video.fulmar", "frames")
    assert frames[5]["time"] == "2024-05-01T12:00:01.250000Z"


def test_threads_shards_and_added_frames_change_nothing(fulmar, tmp_path, out):
    folder = write_frames(tmp_path / "in", range(40))
    fulmar.run("process", folder, "--out", out)
    write_frames(folder, range(40, 110))
    fulmar.run("process", folder, "--out", out)
    write_frames(folder, range(110, 150))
    assert fulmar.json("process", folder, "--out", out)["frames_analysed"] == 40
    fulmar.run("process", folder, "--out", tmp_path / "one.fulmar", "--threads", 1)
    for shard in ("2/3", "3/3", "1/3"):
        fulmar.run("process", folder, "--out", tmp_path / "shards.fulmar", "--shard", shard)
    expected = objects_of(fulmar, tmp_path / "one.fulmar")
    assert len(expected) == 450
    assert objects_of(fulmar, out) == expected == objects_of(fulmar, tmp_path / "shards.fulmar")


def test_shards_add_up_in_a_table_and_copies_are_refused(fulmar, tmp_path):
    folder = write_frames(tmp_path / "in", range(10))
    first, second, copy = (tmp_path / f"{name}.fulmar" for name in ("first", "second", "copy"))
    for dataset, shard in ((first, "1/2"), (second, "2/2"), (copy, "2/3")):
        fulmar.run("process", folder, "--out", dataset, "--shard", shard, *CALIBRATION)
    assert fulmar.rows("table", first, second, "concentration")[0]["count"] == "30"
    assert "counted twice" in fulmar.error("table", first, copy, "concentration")


def test_the_same_command_resumes_after_a_kill(fulmar, tmp_path, out):
    folder = write_frames(tmp_path / "in", range(4))
    sources = sorted(folder.iterdir())
    for number in range(4, 4000):
        (folder / f"{stem(number)}.silc").hardlink_to(sources[number % 3])
    command = ["process", folder, "--out", out, "--model", "none", "--threads", "1"]
    with subprocess.Popen([fulmar.program, *command], stderr=subprocess.DEVNULL) as running:
        while running.poll() is None and stored_frames(out) == 0:
            time.sleep(0.02)
        running.send_signal(signal.SIGKILL)
    kept = stored_frames(out)
    assert kept > 0
    assert fulmar.json(*command)["frames_analysed"] == 4000 - kept
    assert {row["objects"] for row in fulmar.rows("table", out, "frames")} == {"3"}


def test_a_moved_folder_is_not_counted_twice_and_another_of_the_same_name_is(fulmar, tmp_path, out):
    fulmar.run("process", write_frames(tmp_path / "a/raw", range(5)), "--out", out)
    (tmp_path / "a").rename(tmp_path / "b")
    assert fulmar.json("process", tmp_path / "b/raw", "--out", out)["frames_analysed"] == 0
    other = write_frames(tmp_path / "c/raw", range(5), lambda number: frame(number + 50))
    fulmar.run("process", other, "--out", out)
    assert len(fulmar.rows("table", out, "frames")) == 10


def test_labels_survive_other_settings_even_if_their_object_goes_missing(fulmar, tmp_path, out):
    command = ["process", write_frames(tmp_path / "in", range(10)), "--out", out]
    fulmar.run(*command)
    with sqlite3.connect(out) as dataset:
        dataset.execute("INSERT INTO taxa (id, name) VALUES (900, 'egg')")
        dataset.execute(
            "INSERT INTO labels (object_id, taxon_id, status, picked) "
            "SELECT id, 900, 'validated', 'eye' FROM objects WHERE frame_id = 2"
        )
    dataset.close()

    def eggs():
        return sum(row["label"] == "egg" for row in fulmar.rows("table", out, "objects"))

    fulmar.run(*command, "--min-area", 100)
    assert eggs() == 2
    fulmar.run(*command, "--noise-deviations", 5)
    assert eggs() == 3


def test_dirt_that_lands_is_dropped_and_an_animal_that_lingers_is_not(fulmar, tmp_path, out):
    def draw(number):
        return frame(number, [(220, 20, 10)] * (number >= 30) + [(220, 180, 10)] * (number < 10))

    fulmar.run("process", write_frames(tmp_path / "in", range(70), draw), "--out", out)
    counts = [int(row["objects"]) for row in fulmar.rows("table", out, "frames")]
    assert counts == [4] * 10 + [3] * 60


def test_bad_frames_are_named_and_the_rest_are_kept(fulmar, tmp_path, out):
    folder = write_frames(tmp_path / "in", range(13))
    paths = sorted(folder.iterdir())
    paths[0].write_bytes(paths[0].read_bytes()[:5000])
    paths[3].write_bytes(b"")
    paths[4].write_text("not a frame at all")
    save_array(paths[6], rgb(frame(6)[:100]))
    save_array(paths[8], rgb(frame(8) // 20))
    messages = fulmar.run("process", folder, "--out", out, *CALIBRATION).stderr
    for index, cause in {0: "cut short", 3: "empty", 4: "not a NumPy", 6: "240 x 100"}.items():
        assert any(paths[index].name in line and cause in line for line in messages.splitlines())
    frames = fulmar.rows("table", out, "frames")
    left_out = {i: row["status"] for i, row in enumerate(frames) if row["status"] != "ok"}
    damaged = dict.fromkeys((0, 3, 4), "damaged")
    assert left_out == {**damaged, 6: "wrong_size", 8: "bad_lighting"}
    total = fulmar.rows("table", out, "concentration")[0]
    assert (total["count"], float(total["volume_l"])) == ("24", pytest.approx(8 * FRAME_L))


def test_a_full_disk_is_named_and_loses_nothing_that_was_stored(fulmar, tmp_path, out):
    folder = write_frames(tmp_path / "in", range(100))
    fulmar.run("process", folder, "--out", out, "--shard", "1/10")

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (250_000, 250_000))

    failed = fulmar.run("process", folder, "--out", out, status=1, preexec_fn=limit_files)
    assert "out.fulmar" in failed.stderr and "disk" in failed.stderr
    assert len(fulmar.rows("table", out, "frames")) >= 10
    assert fulmar.json("process", folder, "--out", out)["objects"] == 300


def test_calibration_is_never_guessed_and_can_be_added_later(fulmar, tmp_path, out):
    folder = write_frames(tmp_path / "in", range(6))
    fulmar.run("process", folder, "--out", out)
    assert fulmar.rows("table", out, "objects")[0]["esd_um"] == ""
    assert "--pixel-size" in fulmar.error("table", out, "concentration")
    config = tmp_path / "camera.ini"
    config.write_text("[PostProcess]\npix_size = 20 # um\npath_length = '99'\n")
    again = fulmar.json("process", folder, "--out", out, "--config", config, "--path-length", 12)
    assert again["frames_analysed"] == 0
    assert float(fulmar.rows("table", out, "frames")[0]["volume_l"]) == pytest.approx(FRAME_L)


def test_a_threshold_that_follows_the_darkest_pixel_is_not_taken(fulmar, tmp_path, out):
    def faint(number):
        return (200 - (200 - frame(number).astype(float)) / 7).round().astype(np.uint8)

    config = tmp_path / "config.toml"
    config.write_text(
        "[general]\npixel_size = 28\n"
        "[steps.background]\npipeline_class = 'pyopia.background.Correct'\ndivide_bg = true\n"
        "[steps.segment]\npipeline_class = 'pyopia.process.Segment'\nthreshold = 0.85\n"
    )
    command = ["process", write_frames(tmp_path / "in", range(9), faint), "--out", out]
    said = fulmar.run(*command, "--config", config).stderr
    assert "threshold is not taken" in said and "PyOPIA assumes 40 mm" in said
    assert len(objects_of(fulmar, out)) == 27
    assert "40 mm" not in fulmar.run(*command, "--config", config, "--path-length", 30).stderr


def test_a_region_narrows_objects_and_volume(fulmar, tmp_path, out):
    command = ["process", write_frames(tmp_path / "in", range(6)), "--out", out, *CALIBRATION]
    fulmar.run(*command, "--region", "75,0,165,200")
    first = fulmar.rows("table", out, "frames")[0]
    assert (first["objects"], float(first["volume_l"])) == ("2", pytest.approx(FRAME_L * 165 / 240))
    assert "does not lie within" in fulmar.error(*command, "--region", "100,0,165,200")


def test_navigation_gives_depth_and_a_wrong_clock_is_named(fulmar, tmp_path, out):
    nav = tmp_path / "nav.csv"
    nav.write_text(
        "time,depth_m,latitude,longitude\n"
        "2024-05-01T13:00:00Z,0,63,179.9\n2024-05-01T13:00:02Z,4,64,-179.9\n"
    )
    command = ["process", write_frames(tmp_path / "in", range(14)), "--out", out, "--nav", nav]
    messages = fulmar.run(*command).stderr
    assert "nav.csv" in messages and "does not overlap" in messages and "3600" in messages
    assert "no depth for 3 of 14 frames" in fulmar.run(*command, "--time-offset", 3600).stderr
    frames = fulmar.rows("table", out, "frames")
    assert [row["status"] for row in frames[:4]] == ["in_air", "at_surface", "at_surface", "ok"]
    assert float(frames[8]["depth_m"]) == pytest.approx(3.2, abs=1e-4)
    assert float(frames[8]["longitude"]) == pytest.approx(-179.94, abs=1e-4)
    assert (frames[13]["status"], frames[13]["depth_m"]) == ("ok", "")


def test_a_file_that_is_no_dataset_is_left_alone(fulmar, tmp_path, out):
    out.write_text("my notes")
    folder = write_frames(tmp_path / "in", range(3))
    assert "not a fulmar dataset" in fulmar.error("process", folder, "--out", out)
    assert out.read_text() == "my notes"


@pytest.mark.parametrize("video", ["holography", "brightfield"])
def test_real_videos_give_a_steady_count_and_outlines(fulmar, data, tmp_path, out, video):
    fulmar.run("process", data(f"frames/plankton/{video}"), "--out", out, "--fps", 10)
    frames = fulmar.rows("table", out, "frames")
    assert [row["status"] for row in frames] == ["ok"] * 100
    assert all(10 <= int(row["objects"]) <= 40 for row in frames)
    pictures = fulmar.rows("outlines", out, "--out", tmp_path / "outlines", "--frames", 2)
    assert [Image.open(row["file"]).size for row in pictures] == [(1024, 1024)] * 2
