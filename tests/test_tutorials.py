"""Runs the tutorials' own commands on the real data, and holds the pages to what they show.

A `csv` block shows some rows and columns of what the last command before it prints. Its words must
be equal, and its numbers within 5%.
"""

import csv
import os
import re
import subprocess
import zipfile

import pytest
from conftest import ROOT

TUTORIALS = ROOT / "docs/tutorials"


def agrees(shown, printed):
    try:
        return float(printed) == pytest.approx(float(shown), rel=0.05)
    except ValueError:  # A word, or an empty cell.
        return shown == printed


def last_table(lines, columns):
    headers = [at for at, line in enumerate(lines) if set(columns) <= set(line.split(","))]
    assert headers, f"no table has the columns {columns}"
    return list(csv.DictReader(lines[headers[-1] :]))


@pytest.fixture
def follow(fulmar, data, tmp_path):
    environment = os.environ | {
        "PATH": f"{fulmar.program.parent}{os.pathsep}{os.environ['PATH']}",
        "DATA": str(data("frames").parent),
        "TUTORIALS": str(TUTORIALS),
    }

    def run(name):
        blocks = re.findall(r"^```(sh|csv)\n(.*?)^```", (TUTORIALS / name).read_text(), re.M | re.S)
        assert {kind for kind, _ in blocks} == {"sh", "csv"}
        for kind, text in blocks:
            if kind == "sh":
                command = ["bash", "-euo", "pipefail", "-c", text]
                result = subprocess.run(
                    command,
                    cwd=tmp_path,
                    env=environment,
                    capture_output=True,
                    text=True,
                    check=False,
                )
                assert result.returncode == 0, f"{text}\n{result.stderr}"
                continue
            shown = list(csv.DictReader(text.splitlines()))
            printed = last_table(result.stdout.splitlines(), shown[0])
            for row in shown:
                assert any(
                    all(agrees(row[name], other[name]) for name in row) for other in printed
                ), f"{row} is not in\n{result.stdout}"
        return tmp_path

    return run


def test_the_silcam_tutorial(follow, fulmar):
    folder = follow("silcam.md")
    assert len(list((folder / "check").glob("*.png"))) == 5
    assert "<rtept" in (folder / "route.gpx").read_text()
    assert (
        fulmar.json("import", folder / "run-STATS.csv", "--out", folder / "b.fulmar")["objects"]
        > 1000
    )


def test_the_biomass_tutorial(follow):
    with zipfile.ZipFile(follow("biomass.md") / "wharf-obis.zip") as archive:
        assert "TO COMPLETE" not in archive.read("eml.xml").decode()
        occurrences = archive.read("occurrence.txt").decode()
    assert "marinespecies.org:taxname:19542" in occurrences and "detritus" not in occurrences


def test_the_micrographs_tutorial(follow):
    assert len(list((follow("micrographs.md") / "check").glob("*.png"))) == 7
