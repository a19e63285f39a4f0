"""Start and Sort in Chromium, as a person uses them."""

import csv
import io
import re
import shutil
import zipfile

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from results_data import Builder, sql

MARKUP = '<img src=x onerror="console.log(1)">'


def tiles(tab):
    return tab.get_by_role("listbox", name="Crops").get_by_role("option")


def selected(tab):
    return tab.locator(".tile[aria-selected=true]")


def button(tab, name):
    return tab.get_by_role("button", name=name, exact=isinstance(name, str))


def type_name(tab, key, name):
    """Opens a dialog by its key, and answers it."""
    tab.keyboard.press(key)
    expect(tab.get_by_role("dialog").get_by_role("combobox")).to_be_focused()
    tab.keyboard.type(name)
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("dialog")).to_have_count(0)


def said(tab, text):
    expect(tab.locator(".toast")).to_contain_text(text)


def picture(width, height, seed=0):
    """A dark ellipse with some noise."""
    y, x = np.mgrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    noise = np.random.default_rng(seed).normal(0, 3, x.shape)
    file = io.BytesIO()
    Image.fromarray((np.where(x * x + y * y < 0.6, 60, 235) + noise).astype("uint8")).save(
        file, "png"
    )
    return file.getvalue()


@pytest.fixture
def dive(tmp_path):
    """Object N is round up to 150 and long after that. Its depth is N and its score N / 301."""
    builder = Builder(tmp_path / "dive.fulmar")
    sample = builder.sample(MARKUP, pixel_size_um=10, volume_l=1)
    builder.taxon("round", parent_id=builder.taxon("shapes"))
    for number in range(1, 301):
        size = (40, 40) if number <= 150 else (80, 20)
        label = "round" if number <= 150 else "long"
        key = builder.object(sample, label, number / 301, size[0], depth_m=number)
        builder.crop(key, picture(*size, seed=number))
    return builder.close()


def test_real_crops_are_imported_labelled_learnt_corrected_and_exported(serve, data, tmp_path):
    kinds = {"acantharia_protist": "Acantharia", "chaetognath_sagitta": "Sagitta"}
    for kind in kinds:
        (tmp_path / "crops" / kind).mkdir(parents=True)
        for file in sorted(data(f"ndsb/train/{kind}").iterdir())[:40]:
            shutil.copy(file, tmp_path / "crops" / kind)
    server = serve(tmp_path)
    tab = server.open(person="")
    tab.get_by_role("button", name="An instrument's files").click()
    button(tab, "Choose crops").click()
    tab.get_by_label("Folders", exact=True).select_option("samples")
    expect(tab.get_by_label("Equivalent command")).to_have_text(
        "fulmar import crops --out crops.fulmar --folders samples"
    )
    button(tab, "Import").click()
    tab.get_by_role("link", name="Sort the objects").click()

    button(tab, "Filters").click()
    for kind, name in kinds.items():
        tab.get_by_label("Sample", exact=True).select_option(f"crops/{kind}")
        expect(tab.locator(".toolbar .grow").first).to_have_text("40")
        tiles(tab).nth(0).click()
        for _ in range(23):
            tab.keyboard.press("Shift+ArrowRight")
        tab.keyboard.press("l")
        tab.get_by_role("combobox", name="Taxon").fill(name)
        tab.keyboard.press("Enter")
        if name == "Acantharia":
            tab.get_by_label("Your name").fill("Tester")
            tab.keyboard.press("Enter")
        said(tab, f"24 objects: validated as {name}")

    tab.get_by_role("link", name="Train", exact=True).click()
    tab.get_by_label("Method", exact=True).select_option("compact")
    tab.get_by_text("More settings").click()
    tab.get_by_label("Epochs", exact=True).fill("30")
    tab.get_by_label("Threads", exact=True).fill("1")
    button(tab, "Train").click()
    button(tab, "Apply crops-classify").click()
    tab.get_by_role("dialog").get_by_role("button", name="Apply", exact=True).click()
    tab.get_by_role("link", name="Check them in Sort").click()
    button(tab, "To do").click()
    expect(tab.locator(".toolbar .grow").first).to_have_text("32")
    guessed = sql(
        tmp_path / "crops.fulmar",
        """SELECT s.name, t.name FROM predictions p JOIN objects o ON o.id = object_id
        JOIN samples s ON s.id = sample_id JOIN taxa t ON t.id = p.taxon_id
        WHERE o.id NOT IN (SELECT object_id FROM labels)""",
    )
    assert sum(kinds[sample.removeprefix("crops/")] == guess for sample, guess in guessed) >= 24
    tiles(tab).first.click()
    type_name(tab, "l", "detritus")
    said(tab, "1 object: validated as detritus")

    tab.get_by_role("link", name="Results", exact=True).click()
    button(tab, "Download…").click()
    button(tab, "EcoTaxa").click()
    with tab.expect_download() as download:
        button(tab, "Download").click()
    archive = zipfile.ZipFile(download.value.path())
    rows = [
        row
        for name in archive.namelist()
        if name.endswith(".tsv")
        for row in csv.DictReader(io.TextIOWrapper(archive.open(name), "utf-8"), delimiter="\t")
        if row["object_annotation_status"] == "validated"
    ]
    given = [row["object_annotation_category"] for row in rows]
    assert [given.count(name) for name in [*kinds.values(), "detritus"]] == [24, 24, 1]
    assert {row["object_annotation_person_name"] for row in rows} == {"Tester"}


def test_frames_are_tuned_on_a_preview_and_processed(serve, fulmar, tmp_path):
    frames = tmp_path / "upload" / MARKUP
    size = ["--width", 400, "--height", 300, "--format", "png", "--dirt", 0]
    fulmar.run("simulate", "frames", "--out", frames, "--frames", 6, *size, "--shapes", "discs")
    (tmp_path / "served").mkdir()
    server = serve(tmp_path / "served")
    tab = server.open()
    tab.get_by_role("button", name="Frames or video").click()
    tab.get_by_label("Upload a folder").set_input_files(frames)
    button(tab, f"Choose {MARKUP}").click()
    found = tab.locator(".preview [role=status][aria-busy=false]")
    expect(found).to_have_text(re.compile(r"\d+ objects"))
    before = found.inner_text()
    tab.get_by_label("Smallest object", exact=True).fill("70")
    expect(found).not_to_have_text(before)
    previewed = int(found.inner_text().split()[0])
    tab.get_by_label("Dataset", exact=True).fill("tuned.fulmar")
    button(tab, "Process all frames").click()
    expect(tab.get_by_role("group", name="Job: process")).to_be_visible()

    # Another tab finds the job, whatever became of the first.
    address = tab.url
    tab.close()
    tab = server.open()
    tab.goto(address)
    tab.get_by_role("link", name="Sort the objects").click()
    expect(tiles(tab).first).to_be_visible()
    first_frame = fulmar.rows("table", tmp_path / "served/tuned.fulmar", "frames")[0]
    assert 0 < int(first_frame["objects"]) == previewed < int(before.split()[0])


def test_selecting_labelling_and_undoing(serve, dive):
    tab = serve(dive).open()
    crop = tiles(tab).nth
    expect(crop(0).locator("img")).to_have_js_property("naturalWidth", 40)
    scale_bar = tab.locator(".scale-bar")
    mm_per_px = (
        float(scale_bar.inner_text().split()[0]) / scale_bar.locator("i").bounding_box()["width"]
    )
    shown_px = crop(0).locator("img").bounding_box()["width"]
    assert shown_px * mm_per_px == pytest.approx(0.4, rel=0.03)

    crop(1).click()
    crop(4).click(modifiers=["Shift"])
    crop(2).click()
    expect(selected(tab)).to_have_count(3)
    type_name(tab, "l", MARKUP)
    said(tab, f"3 objects: validated as {MARKUP}")
    expect(crop(1)).to_have_text(f"{MARKUP}✓")
    assert sql(dive, "SELECT object_id, person FROM labels") == [(n, "Tester") for n in (2, 4, 5)]
    tab.keyboard.press("Control+z")
    expect(crop(1)).to_contain_text("round")
    tab.keyboard.press("Control+Shift+z")
    expect(crop(1)).to_contain_text(MARKUP)
    crop(1).click()
    expect(tab.get_by_label("History").get_by_role("listitem")).to_have_count(3)
    expect(tab.get_by_label("History")).to_contain_text("Tester · ")
    command = tab.get_by_label("Details").get_by_label("Equivalent command")
    expect(command).to_contain_text(re.compile(r"^fulmar label \S+ --object \S+ --label '"))
    type_name(tab, "t", "eggs")
    expect(crop(1)).to_contain_text("eggs")

    # A rubber band, dropped on a taxon.
    tab.keyboard.press("Escape")
    start, end = crop(0).bounding_box(), crop(2).bounding_box()
    tab.mouse.move(start["x"] - 5, start["y"] - 5)
    tab.mouse.down()
    tab.mouse.move(end["x"] + 20, end["y"] + 20, steps=3)
    tab.mouse.up()
    expect(selected(tab)).to_have_count(3)
    taxa = tab.get_by_role("navigation", name="Taxa")
    crop(0).drag_to(taxa.get_by_role("link", name="long"))
    said(tab, "3 objects: validated as long")

    # The keyboard alone. A parent's counts take in its children's.
    taxa.get_by_role("link", name="round").press("Enter")
    expect(taxa.get_by_role("link", name="shapes")).to_have_text("shapes145")
    expect(crop(0)).to_have_id("crop-6")
    for key in ["ArrowRight", "d", "x", "1", "Space", "Shift+ArrowRight", "v"]:
        tab.keyboard.press(key)
    said(tab, "2 objects: validated as round")
    last = "SELECT object_id, status FROM labels WHERE object_id > 5"
    assert sql(dive, last) == [(6, "dubious"), (7, "discarded")] + [
        (n, "validated") for n in (8, 9, 10)
    ]

    # Accepting a page takes what is on screen, and leaves the dubious alone.
    expect(crop(4)).to_have_accessible_name("round, validated")
    tab.keyboard.press("a")
    expect(tab.locator(".toast")).to_contain_text(re.compile(r"^\d\d objects: validated as round"))
    assert 20 < len(sql(dive, last)) < 100 and sql(dive, f"{last} AND object_id = 6") == [
        (6, "dubious")
    ]
    # What was selected without ever being on screen is recorded as such.
    tab.keyboard.press("Control+a")
    type_name(tab, "l", "disc")
    said(tab, "145 objects: validated as disc")
    assert sql(dive, "SELECT inferred FROM labels WHERE object_id IN (10, 150) ORDER BY id")[
        -2:
    ] == [(0,), (1,)]


def test_filters_lie_in_the_address(serve, dive):
    server = serve(dive)
    tab = server.open()
    count = tab.locator(".toolbar .grow").first
    expect(count).to_have_text("300")
    tab.locator(".gallery").evaluate("gallery => gallery.scrollTop = 1e6")
    expect(tab.locator("#crop-200")).to_be_attached()
    tab.locator(".gallery").hover()
    while not tab.locator("#crop-300").count():
        tab.mouse.wheel(0, 3000)
    assert tiles(tab).count() < 200
    button(tab, "Filters").click()
    for name, value, left in [
        ("depth from", "101", 200),
        ("size to", "500", 50),
        ("score to", "0,4", 20),
    ]:
        tab.get_by_label(name).fill(value)
        tab.keyboard.press("Enter")
        expect(count).to_have_text(str(left))
    tab.get_by_label("Order").select_option("Highest score")
    expect(tiles(tab).first).to_have_id("crop-120")
    expect(tab.get_by_label("Equivalent command")).to_contain_text("--depth-from 101")
    other = server.open()
    other.goto(tab.url)
    expect(tiles(other).first).to_have_id("crop-120")
    tab.go_back()
    expect(tiles(tab).first).to_have_id("crop-101")


def test_clusters_growing_the_map_and_the_queues(serve, dive):
    tab = serve(dive).open()
    views = tab.get_by_role("complementary", name="Queues and taxa")
    views.get_by_role("link", name="Random sample").click()
    tab.get_by_label("Count").fill("20")
    button(tab, "Draw a sample").click()
    tiles(tab).first.click()
    tab.keyboard.press("v")
    said(tab, "1 object: validated")
    assert sql(dive, "SELECT picked FROM labels") == [("random",)]
    tab.keyboard.press("Control+z")
    said(tab, "undid")

    views.get_by_role("link", name="Clusters").click()
    tab.get_by_text("More settings").click()
    tab.get_by_label("Model", exact=True).fill("bundled")
    button(tab, "Find clusters").click()
    tab.get_by_role("link", name="Review them").click()
    stray = int(tiles(tab).first.get_attribute("id").removeprefix("crop-"))
    tiles(tab).first.click()
    expect(button(tab, "Approve")).to_be_enabled()
    type_name(tab, "a", "first")
    said(tab, "validated as first")
    named = "SELECT object_id FROM labels JOIN taxa t ON t.id = taxon_id WHERE t.name = 'first'"
    cluster = {row[0] for row in sql(dive, named)}
    assert stray not in cluster and {number <= 150 for number in cluster} == {stray <= 150}

    views.get_by_role("link", name="Map").click()
    button(tab, "Make the map").click()
    surface = tab.get_by_role("application")
    expect(tab.locator(".crop-map > img").first).to_be_visible()
    box = surface.bounding_box()
    tab.mouse.move(box["x"] + 2, box["y"] + 50)
    tab.mouse.down()
    for across, down in [(0.5, 0.08), (0.5, 0.99), (0.01, 0.99)]:
        tab.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"])
    tab.mouse.up()
    expect(tab.get_by_role("heading", name="In the lasso")).to_be_visible()
    (left,) = sql(dive, "SELECT count(*) FROM layout WHERE x < 0.5")[0]
    count = tab.locator(".toolbar .grow").first
    expect(count).to_have_text(re.compile(r"^(?!300)\d+$"))
    assert int(count.inner_text()) == pytest.approx(left, abs=3)

    # One crop of the other shape finds its like, and grows to hold them all.
    other = "long" if stray <= 150 else "round"
    views.get_by_role("link", name=other).click()
    expect(tab.get_by_role("heading", name=other, exact=True).first).to_be_visible()
    tiles(tab).first.click()
    seed = tiles(tab).first.get_attribute("id")
    tab.keyboard.press("s")
    expect(tab.get_by_label("Order")).to_have_value("Most alike")
    expect(tiles(tab).first).to_have_id(seed)
    tiles(tab).first.click()
    type_name(tab, "l", "second")
    views.get_by_role("link", name="second").click()
    expect(tab.get_by_role("heading", name="second", exact=True).first).to_be_visible()
    tab.locator(".toolbar").get_by_role("link", name="Grow", exact=True).click()
    found = tab.get_by_role("heading", name="The boundary is found")
    expect(tab.get_by_role("button", name="They fit")).to_be_visible()
    while True:
        expect(tiles(tab).first.or_(found)).to_be_visible()
        if found.count():
            break
        shown = tiles(tab).first.get_attribute("id")
        page = tiles(tab).evaluate_all("tiles => tiles.map(tile => Number(tile.id.slice(5)))")
        alike = sum((number <= 150) != (stray <= 150) for number in page)
        tab.keyboard.press("f" if alike > len(page) / 2 else "j")
        expect(tab.locator(f"#{shown}")).to_have_count(0)
    button(tab, re.compile(r"Label \d+ objects")).click()
    said(tab, "objects: validated as second")  # The seed's own message may still be showing.
    grown = [row[0] for row in sql(dive, named.replace("first", "second"))]
    assert sum((number <= 150) != (stray <= 150) for number in grown) >= 149


def test_two_browsers_label_during_a_training_run_and_a_kill_loses_nothing(serve, fulmar, dive):
    server = serve(dive)
    seeds = [(range(131, 151), "round"), (range(280, 300), "long")]
    edits = [{"objects": list(numbers), "label": label} for numbers, label in seeds]
    server.api("label", {"person": "Seed", "edits": edits}, dataset=dive.name)
    settings = {"data": dive.name, "out": "m.onnx", "method": "compact", "threads": 1}
    job = server.api("jobs", {"command": "train", "settings": {**settings, "epochs": 100_000}})
    tabs = {
        label: server.open("sort", person=label.title(), dataset=dive.name, label=label)
        for label in ("round", "long")
    }
    for tab in tabs.values():
        tiles(tab).first.click()
        tab.keyboard.press("Space")  # Leaves the ring on it, with nothing selected.
    server.wait(job, until=lambda job: any(line["kind"] == "curve" for line in job["log"]))
    for _ in range(12):
        for tab in tabs.values():
            tab.keyboard.press("v")
    for label, tab in tabs.items():
        expect(tiles(tab).nth(11)).to_have_accessible_name(f"{label}, validated")
        expect(
            tab.get_by_role("navigation", name="Taxa").get_by_title("32 validated")
        ).to_have_count(3)
        tab.close()
    assert server.api("job", id=job["id"])["state"] == "running"

    server.api("label", {"person": "Last", "objects": [300], "label": "round"}, dataset=dive.name)
    server.process.kill()
    server.process.wait()
    people = "SELECT person, count(*), min(object_id), max(object_id) FROM labels GROUP BY 1"
    assert sql(dive, people) == [
        ("Last", 1, 300, 300),
        ("Long", 12, 151, 162),
        ("Round", 12, 1, 12),
        ("Seed", 40, 131, 299),
    ]
    assert len(fulmar.rows("table", dive, "objects", "--status", "validated")) == 65
