"""Draw: what is drawn in the browser is what the dataset, its exports and `train` get."""

import io
import itertools
import json
import random
import subprocess

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from pycocotools.coco import COCO

WIDTH, HEIGHT, RADIUS = 256, 192, 20
DATASET = "photos.fulmar"


def centre(index):
    return 50 + 13 * index, 60 + 6 * index


def disc(index):
    y, x = np.mgrid[:HEIGHT, :WIDTH] + 0.5
    return np.hypot(x - centre(index)[0], y - centre(index)[1]) < RADIUS


@pytest.fixture
def photos(tmp_path):
    """Twelve images of a disc that swims by."""
    folder = tmp_path / "photos"
    folder.mkdir()
    noise = np.random.default_rng(1)
    for index in range(12):
        pixels = noise.normal((30, 90, 120), 2, (HEIGHT, WIDTH, 3))
        pixels[disc(index)] = 230, 160, 60
        Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{index:02}.png")
    return folder


@pytest.fixture
def server(fulmar, serve, photos, tmp_path):
    fulmar.run("add-images", photos, "--pixel-size", 50, "--out", tmp_path / DATASET)
    return serve(tmp_path)


class Pen:
    """The mouse, in the image's pixels."""

    def __init__(self, tab):
        self.tab = tab

    def at(self, x, y):
        box = self.tab.locator(".surface image").bounding_box()
        return box["x"] + x * box["width"] / WIDTH, box["y"] + y * box["height"] / HEIGHT

    def click(self, *points):
        for point in points:
            self.tab.mouse.click(*self.at(*point))

    def drag(self, start, end):
        self.tab.mouse.move(*self.at(*start))
        self.tab.mouse.down()
        self.tab.mouse.move(*self.at(*end))
        self.tab.mouse.up()

    def keys(self, *keys):
        for key in keys:
            self.tab.keyboard.press(key)

    def name(self, field, text):
        self.tab.get_by_label(field, exact=True).and_(self.tab.locator("input")).fill(text)
        self.keys("Enter")
        expect(self.tab.get_by_role("dialog")).to_have_count(0)

    def saved(self):
        expect(self.tab.get_by_label("Saving")).to_have_text("Saved")

    def on_image(self, index):
        expect(self.tab.get_by_role("application", name=f"{index:02}.png")).to_be_visible()


def box_of(name, x=10, y=10, **more):
    return {"name": name, "label": "fish", "box": {"x": x, "y": y, "width": 20, "height": 9}} | more


def edit(server, frame, expect=200, **body):
    return server.api("draw/frame", body, expect, dataset=DATASET, frame=frame)


def test_every_tool_gives_what_was_drawn(fulmar, server, tmp_path):
    pen = Pen(tab := server.open("draw", dataset=DATASET, person="Kari"))
    pen.on_image(0)
    pen.drag((150, 20), (200, 50))
    pen.name("Class", "<b>crab</b>")
    pen.click((170, 30))
    pen.drag((200, 50), (220, 60))  # By its corner.
    pen.keys("Escape", "p")
    pen.click((100, 120), (140, 120), (140, 160))
    pen.keys("Enter", "m")
    pen.drag((30, 150), (70, 150))
    brush_px = 24 / (pen.at(1, 0)[0] - pen.at(0, 0)[0])
    pen.drag((30, 170), (70, 170))
    pen.keys("Control+z", "Enter", "s", *"]" * 7)
    tab.locator(".borders").wait_for()
    for offset in -12, -4, 4, 12:
        pen.drag((40, 60 + offset), (60, 60 + offset))
    pen.keys("Enter", "k")
    pen.click((180, 120))
    pen.name("Names of the keypoints", "head, tail")
    expect(tab.get_by_role("button", name="tail")).to_be_visible()
    pen.click((180, 120), (220, 150))
    pen.keys("r")
    pen.drag((100, 20), (130, 60))
    pen.saved()

    out = tmp_path / "coco.json"
    export = "export", tmp_path / DATASET, "--format", "coco", "--out", out
    assert "marked as finished" in fulmar.error(*export)
    pen.keys("Control+Enter")
    pen.on_image(1)
    pen.keys("b")
    pen.drag((10, 10), (40, 40))
    pen.saved()
    server.process.kill()  # What was acknowledged is on disk.
    server.process.wait()
    tab.close()

    assert fulmar.json(*export)["unfinished_images"] == 11
    coco = COCO(out)
    assert [image["file_name"] for image in coco.imgs.values()] == ["00.png"]
    assert coco.cats[1]["name"] == "<b>crab</b>" and coco.cats[1]["keypoints"] == ["head", "tail"]
    box, polygon, brushed, patched, pointed = coco.anns.values()
    assert box["bbox"] == pytest.approx([150, 20, 70, 40], abs=0.5)
    assert polygon["segmentation"] == [pytest.approx([100, 120, 140, 120, 140, 160], abs=0.5)]
    assert brushed["area"] == pytest.approx(40 * brush_px + np.pi * brush_px**2 / 4, rel=0.12)
    mask = coco.annToMask(patched) > 0
    assert (mask & disc(0)).sum() / (mask | disc(0)).sum() > 0.9
    assert pointed["keypoints"] == pytest.approx([180, 120, 2, 220, 150, 2], abs=0.5)
    (ruler,) = fulmar.rows("rulers", tmp_path / DATASET)
    assert float(ruler["length_um"]) == pytest.approx(2500, abs=30)


def test_drawn_boxes_train_a_detector_that_then_proposes(fulmar, serve, photos, tmp_path):
    fulmar.run("add-images", photos, "--out", tmp_path / DATASET)
    server = serve(tmp_path)
    pen = Pen(tab := server.open("draw", dataset=DATASET))
    for index in range(10):
        pen.on_image(index)
        x, y = centre(index)
        pen.drag((x - RADIUS, y - RADIUS), (x + RADIUS, y + RADIUS))
        if index == 0:
            pen.name("Class", "disc")
        pen.keys("Control+Enter")
    pen.on_image(10)
    pen.drag((5, 5), (25, 25))  # Half drawn: its disc must not be learnt as background.
    pen.saved()

    tab.get_by_role("link", name="Train").click()
    tab.get_by_label("Detect").check()
    expect(tab.get_by_label("New model")).to_contain_text("10 of 12")
    tab.get_by_text("More settings").click()
    for name, value in {"Epochs": 25, "Resolution": 96, "Threads": 1}.items():
        tab.get_by_label(name, exact=True).fill(str(value))
    tab.get_by_label("Precision", exact=True).select_option("float")
    tab.get_by_role("button", name="Train", exact=True).click()
    expect(tab.get_by_label("Training", exact=True).locator(".chart").first).to_be_visible()
    facts = server.wait(server.api("jobs")["jobs"][-1])["facts"]
    assert facts["training_images"] + facts["validation_images"] == 10
    expect(tab.get_by_label("Models")).to_contain_text("mAP50")

    tab.get_by_role("link", name="Draw").first.click()
    pen.on_image(10)
    pen.keys("f")
    tab.get_by_role("button", name="Ask a model").click()
    tab.get_by_label("Model", exact=True).fill("photos-detect.onnx")
    tab.get_by_role("button", name="Propose").click()
    expect(tab.locator(".shape.proposed").first).to_be_visible()
    found = server.api("draw/frame", dataset=DATASET, frame=12)["objects"]
    box = max(found, key=lambda each: each["score"])["box"]
    middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    assert middle == pytest.approx(centre(11), abs=RADIUS / 2)
    assert len(server.api("draw/frame", dataset=DATASET, frame=1)["objects"]) == 1


def test_frames_of_a_video_are_added_once(fulmar, serve, photos, tmp_path):
    video = tmp_path / "dive.mp4"
    subprocess.run(["ffmpeg", "-v", "error", "-i", photos / "%02d.png", video], check=True)
    add = "add-images", video, "--out", tmp_path / DATASET
    assert fulmar.json(*add, "--every", 4)["images"] == 3
    assert fulmar.json(*add, "--every", 2).items() >= {"images": 3, "images_known": 3}.items()
    server = serve(tmp_path)
    entries = server.api("draw/frames", dataset=DATASET)["entries"]
    assert [entry["name"] for entry in entries] == [f"dive.mp4#{page}" for page in range(0, 12, 2)]
    image = server.request("/api/draw/image", dataset=DATASET, frame=entries[3]["id"])[2]
    orange = np.asarray(Image.open(io.BytesIO(image)))[..., 0] > 130
    assert (orange != disc(6)).sum() < 0.1 * disc(6).sum()


def test_a_track_is_drawn_split_and_joined_by_keyboard(fulmar, server, tmp_path):
    def tracks():
        pen.saved()
        rows = fulmar.rows("table", tmp_path / DATASET, "objects")
        return [len(list(group)) for _, group in itertools.groupby(row["track"] for row in rows)]

    pen = Pen(tab := server.open("draw", dataset=DATASET))
    pen.on_image(0)
    pen.keys("Space", "Shift+ArrowRight", "Shift+ArrowDown", "Space")
    pen.name("Class", "fish")
    pen.keys("n")
    for index in 1, 2, 3:
        pen.keys("t")
        pen.on_image(index)
        expect(tab.get_by_label("Track")).to_contain_text(f"{index + 1} of {index + 1}")
    assert tracks() == [4]
    pen.keys("d")
    pen.on_image(2)
    pen.keys("n", "x")
    assert tracks() == [2, 2]
    pen.keys("j", "d")
    pen.on_image(1)
    pen.keys("n", "j")
    assert tracks() == [4]
    pen.keys("Control+z")
    assert tracks() == [2, 2]
    pen.keys("Control+z")
    pen.on_image(2)
    assert tracks() == [4]


def test_tracks_follow_a_plain_model_through_random_edits(server):
    chance = random.Random(3)
    frames = {f"{frame}{side}": frame for frame in range(1, 6) for side in "ab"}
    for name, frame in frames.items():
        edit(server, frame, objects=[box_of(name)])
    tracks = {name: [name] for name in frames}
    for _ in range(60):
        one, other = chance.sample(sorted(frames), 2)
        if tracks[one] == tracks[other]:
            body, cut = {"split": one}, tracks[one].index(one)
            groups, allowed = [tracks[one][:cut], tracks[one][cut:]], cut > 0
        else:
            body, groups = {"join": [one, other]}, [sorted(tracks[one] + tracks[other])]
            allowed = len({frames[name] for name in groups[0]}) == len(groups[0])
        answer = server.api("draw/track", body, 200 if allowed else 400, dataset=DATASET)
        if allowed and chance.random() < 0.3:
            server.api("draw/track", {"groups": answer["before"]}, dataset=DATASET)
        elif allowed:
            tracks |= {name: group for group in groups for name in group}
        found = server.api("draw/track", dataset=DATASET, object=one)["sightings"]
        assert [each["name"] for each in found] == tracks[one]


def test_a_faulty_edit_changes_nothing_and_a_repeated_one_no_more(server):
    for _ in range(2):
        before = edit(server, 1, objects=[box_of("a", x=250)])
    assert [each["box"]["width"] for each in before["objects"]] == [6]
    for faulty, cause in [
        (box_of("b", x=300), "no area"),
        (box_of("b", label=" "), "needs a name"),
        (box_of("b", status="maybe"), "status is"),
        (box_of("b", mask=[[5, 0, 9], [4, 0, 9]]), "reading order"),
        (box_of("b", mask=[[5, 0, WIDTH + 1]]), "in the image"),
        (box_of("b", mask=[[5, 0, 2**32 + 9]]), "out of range"),
        (box_of("b", mask=[[5, 0, 1e30]]), "out of range"),
        (box_of("b", polygons=[[]]), "three corners"),
        (box_of("b", keypoints=[{"x": 1, "y": 1, "visibility": 2}]), "has 0 keypoints"),
        (box_of("c"), "twice"),
    ]:
        assert cause in edit(server, 1, 400, objects=[box_of("c"), faulty])["error"]
    assert "no name for a new" in edit(server, 2, 400, objects=[box_of("a")])["error"]
    assert server.api("draw/frame", dataset=DATASET, frame=1) == before


def test_proposals_are_accepted_or_rejected_and_undone(fulmar, serve, photos, tmp_path):
    found = [
        {
            "id": index,
            "image_id": 1,
            "category_id": 1,
            "bbox": [60 * index, 9, 30, 30],
            "score": score,
        }
        for index, score in enumerate([0.9, 0.8, 0.2])
    ]
    image = {"id": 1, "file_name": "00.png", "width": WIDTH, "height": HEIGHT}
    coco = {"images": [image], "annotations": found, "categories": [{"id": 1, "name": "fish"}]}
    (photos / "found.json").write_text(json.dumps(coco))
    fulmar.run("import", photos / "found.json", "--out", tmp_path / DATASET)

    def statuses():
        pen.saved()
        rows = fulmar.rows("table", tmp_path / DATASET, "objects", "--include-left-out")
        return [row["status"] for row in rows]

    server = serve(tmp_path)
    assert "neither accepted" in edit(server, 1, 400, finished=True)["error"]
    pen = Pen(tab := server.open("draw", dataset=DATASET))
    pen.on_image(0)
    pen.keys("n", "a")
    assert statuses() == ["validated", "predicted", "predicted"]
    tab.get_by_label("Least score").fill("0.5")
    tab.get_by_role("button", name="Finish image").click()
    assert statuses() == ["validated", "validated", "discarded"]
    pen.keys("Control+z", "Control+z")
    assert statuses() == ["predicted"] * 3
    assert (
        "left as it is"
        in fulmar.run("import", photos / "found.json", "--out", tmp_path / DATASET).stderr
    )


def test_drawing_on_camera_frames_outlives_processing_and_the_files(fulmar, serve, tmp_path):
    frames, dataset = tmp_path / "frames", tmp_path / DATASET
    fulmar.run(
        "simulate", "frames", "--out", frames, "--frames", 4, "--width", 320, "--height", 240
    )
    process = "process", frames, "--model", "none", "--out", dataset
    fulmar.run(*process)
    server = serve(tmp_path)
    drawn = edit(server, 1, objects=[box_of("mine")])
    assert fulmar.json(*process, "--min-area", 400)["frames_analysed"] == 4
    assert server.api("draw/frame", dataset=DATASET, frame=1)["objects"][-1] == drawn["objects"][-1]

    inner = tmp_path / "inner"
    inner.mkdir()
    server.stop()
    dataset.rename(inner / DATASET)
    confined = serve(inner)
    assert confined.request("/api/draw/image", dataset=DATASET, frame=1)[0] == 200
    assert confined.request("/api/draw/image", dataset=DATASET, frame=2)[0] == 403
