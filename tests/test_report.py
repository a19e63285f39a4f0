import io

import pytest
from PIL import Image
from results_data import Builder

MARKUP = "</script><img src=x onerror=alert(1)>"


def png(width, height):
    stream = io.BytesIO()
    Image.new("L", (width, height), 90).save(stream, "PNG")
    return stream.getvalue()


def dive(path, frames):
    data = Builder(path)
    sample = data.sample("dive", pixel_size_um=20)
    for index in range(frames):
        depth = 20 - abs(20 - 40 * index / frames)
        status = {"status": "damaged", "reason": "cut short"} if index == 5 else {}
        frame = data.frame(sample, time=index, depth_m=depth, volume_l=0.1, **status)
        data.crop(data.object(frame, "copepod"), png(40, 20))
        data.crop(data.object(frame, MARKUP, esd_px=20), png(400, 20))
    return data.close()


def test_a_dive_gets_every_section(fulmar, page, tmp_path):
    fulmar.run("report", dive(tmp_path / "dive.fulmar", 41), "--out", tmp_path / "r.html")
    page.goto((tmp_path / "r.html").as_uri())
    assert page.locator(".stat strong").all_inner_texts() == ["80", "40", "4 L", "20"]
    assert page.locator("#depth svg").count() == 3
    assert "net@abababab" in page.inner_text("#depth")
    assert "cut short" in page.inner_text("#health")
    assert MARKUP in page.inner_text("#gallery")
    page.click("text=Down and up apart")
    assert page.locator("#depth svg").first.locator("[aria-label=line] path").count() == 2
    page.locator("#sizes").get_by_role("button", name="copepod").click()
    assert "d50 200 µm" in page.inner_text("#sizes")


def test_crops_keep_their_true_scale_across_calibrations(fulmar, page, tmp_path):
    data = Builder(tmp_path / "nets.fulmar")
    for label, pixel_size, width in [("fine", 5, 600), ("coarse", 20, 50)]:
        sample = data.sample(label, pixel_size_um=pixel_size, volume_l=2)
        data.crop(data.object(sample, label), png(width, 30))
    fulmar.run("report", data.close())
    page.goto((tmp_path / "nets.html").as_uri())
    fine, coarse = (
        page.get_by_alt_text(name).bounding_box()["width"] for name in ("fine", "coarse")
    )
    assert fine / coarse == pytest.approx(3, rel=0.01)
    assert page.locator("#samples svg").count() == 3


@pytest.mark.parametrize(
    ("objects", "message"), [(0, "No sample counts"), (3, "no concentrations")]
)
def test_data_without_calibration_or_objects(fulmar, page, tmp_path, objects, message):
    data = Builder(tmp_path / "bare.fulmar")
    for index in range(objects):
        data.object(data.sample(f"s{index}"))
    fulmar.run("report", data.close())
    page.goto((tmp_path / "bare.html").as_uri())
    assert message in page.inner_text("#overview")


def test_the_page_does_not_grow_with_the_data(fulmar, tmp_path):
    sizes = []
    for frames in (500, 5000):
        fulmar.run("report", dive(tmp_path / f"{frames}.fulmar", frames))
        sizes.append((tmp_path / f"{frames}.html").stat().st_size)
    assert sizes[1] < 1.05 * sizes[0]


def test_nothing_is_overwritten_unasked(fulmar, tmp_path):
    dataset = dive(tmp_path / "dive.fulmar", 3)
    (tmp_path / "dive.html").write_text("mine")
    assert "--overwrite" in fulmar.error("report", dataset)
    assert (tmp_path / "dive.html").read_text() == "mine"
    assert "is a dataset" in fulmar.error("report", dataset, "--out", dataset, "--overwrite")
