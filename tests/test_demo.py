from pathlib import Path


def test_the_demo_finds_the_layer_and_spares_other_files(fulmar, page, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    result = fulmar.json("demo", "--out", tmp_path)
    assert (tmp_path / "report.html").read_text() == "mine"

    layers = result["rows"]
    found, true = (sum(layer[key] for layer in layers) for key in ("per_l", "true_per_l"))
    assert 0.6 * true < found < 1.3 * true
    assert 16 <= max(layers, key=lambda layer: layer["per_l"])["depth_from_m"] <= 20

    page.goto(Path(result["report"]).as_uri())
    assert page.locator("#depth svg").count() > 3
    assert all(page.locator(f"#{key}").is_visible() for key in ("track", "map", "strategies"))
    assert page.get_by_alt_text("copepod").count() > 20
