"""Tables as spreadsheets save them."""

import pytest
from openpyxl import Workbook
from PIL import Image


def test_measurements_may_be_in_a_workbook(fulmar, tmp_path):
    crops = tmp_path / "crops"
    crops.mkdir()
    book = Workbook()
    book.active.append(["file", "length_mm"])
    for number, name in enumerate("abc"):
        Image.new("L", (8, 8), 50 * number).save(crops / f"{name}.png")
        book.active.append([f"{name}.png", 1.125 + number])
    book.save(crops / "lengths.xlsx")
    guesses = tmp_path / "guesses.csv"
    guesses.write_text("file,length_mm,remarks\na.png,1.625,checked\nb.png,2.625\nc.png,3.625\n")
    scores = fulmar.json("evaluate", crops, "--predictions", guesses)
    assert scores["mae"] == 0.5


def test_latin_1_and_utf_8_give_the_same_names(fulmar, tmp_path):
    Image.new("L", (8, 8)).save(tmp_path / "a.png")
    dataset, tree = tmp_path / "a.fulmar", tmp_path / "tree.csv"
    fulmar.run("import", tmp_path / "a.png", "--out", dataset, "--folders", "samples")
    for encoding in ("latin-1", "utf-8"):
        tree.write_text("name,parent\nraudåte,< 200 µm\n", encoding=encoding)
        fulmar.run("taxonomy", "load", dataset, tree)
        names = {row["name"] for row in fulmar.rows("taxonomy", "show", dataset)}
        assert names == {"raudåte", "< 200 µm"}


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("objects.csv", "mask,value,label\nmasks/a.png,1,jelly\nmasks/a.png,2,Jelly", None),
        (
            "objects.csv",
            "mask,value,label\nmasks/a.png,1,jelly\nmasks/a.png,2,",
            "line 3: it needs",
        ),
        (
            "objects.csv",
            "mask,value,label\nmasks/a.png,1,jelly\nmasks/a.png,,a",
            "line 3: it needs",
        ),
        ("labelmap.txt", "jelly:1;1;1::", '"jelly:1;1;1::" is not name:red,green,blue'),
    ],
)
def test_a_mask_legend_is_read_as_meant_or_refused(fulmar, tmp_path, name, text, expected):
    mask = Image.new("L", (8, 8))
    mask.paste(1, (0, 0, 3, 3))
    mask.paste(2, (4, 4, 7, 7))
    for folder in ("images", "masks"):
        (tmp_path / folder).mkdir()
        mask.save(tmp_path / folder / "a.png")
    (tmp_path / name).write_text(text)
    command = "import", tmp_path, "--out", tmp_path / "a.fulmar"
    if expected:
        assert f"{name}: {expected}" in fulmar.error(*command)
    else:
        fulmar.run(*command)
        assert [row["label"] for row in fulmar.rows("table", command[3], "objects")] == [
            "jelly"
        ] * 2
