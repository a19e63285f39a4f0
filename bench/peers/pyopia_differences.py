"""Runs PyOPIA 2.16 and fulmar on the same frames, and traces each difference to its cause.

Run it with PYTHONPATH=bench, in a Python that has `pip install "pyopia==2.16.*"`, and with
FULMAR_DATA set to the real data. PyOPIA gets the settings that it generates for a SilCam, less the
classifier, and downloads nothing. docs/coming-from.md explains the results.
"""

import io
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import program
import pyopia.background
import pyopia.instrument.silcam
import pyopia.pipeline
import pyopia.process
import pyopia.statistics
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from scipy.spatial import KDTree

PIXEL_UM, PATH_MM = 28, 40  # PyOPIA's own defaults. The real videos state no scale.
CALIBRATION = ("--pixel-size", PIXEL_UM, "--path-length", PATH_MM)
WINDOW = 5  # PyOPIA reports nothing for the frames that make its first background.
TOUCHING = np.ones((3, 3))
DISC = np.hypot(*np.mgrid[-3:4, -3:4]) <= 3
Floats = NDArray[np.float64]


def fulmar(*words: object) -> Any:
    return pd.read_csv(io.StringIO(program.fulmar(*words).printed))


def run_fulmar(raw: Path) -> Any:
    """The objects that count, in the frames that PyOPIA reports too, numbered from 0."""
    dataset = raw.with_suffix(".fulmar")
    fulmar("process", raw, "--out", dataset, *CALIBRATION, "--model", "none", "--threads", 1)
    objects = fulmar("table", dataset, "objects")
    frames = fulmar("table", dataset, "frames")
    objects["number"] = pd.Index(frames["frame"]).get_indexer(objects["frame"])
    objects.attrs["frame_l"] = frames["volume_l"].mean()
    return objects[(objects["number"] >= WINDOW) & (objects["weight"] > 0)]


def run_pyopia(raw: Path) -> Any:
    config = pyopia.instrument.silcam.generate_config("", "", "", "")
    del config["steps"]["classifier"], config["steps"]["output"]
    del config["steps"]["statextract"]["export_outputpath"]
    pipeline = pyopia.pipeline.Pipeline(config, initial_steps="")
    tables = []
    for number, frame in enumerate(sorted(raw.glob("*.silc"))):
        pipeline.run(str(frame))
        if number >= WINDOW:
            tables.append(pipeline.data["stats"].assign(number=number))
    return pd.concat(tables, ignore_index=True)


def as_silc(video: str, raw: Path) -> Floats:
    """Saves a real video as a SilCam would, and returns its first channel from 0 to 1."""
    raw.mkdir()
    frames = []
    for number, file in enumerate(sorted((program.DATA / "frames/plankton" / video).iterdir())):
        frames.append(np.array(Image.open(file).convert("RGB")))
        with (raw / f"D20240101T1200{number // 5:02}.{number % 5 * 2}00000.silc").open("wb") as out:
            np.save(out, frames[-1])
    return np.array(frames, np.float64)[..., 0] / 255


def show(name: str, *figures: float) -> None:
    print(f"  {name:62}" + "".join(f"{figure:10.4g}" for figure in figures))


def explain_objects(frames: Floats, theirs: Any, ours: Any) -> None:
    """Changes one of PyOPIA's steps at a time, towards fulmar's."""
    water = np.median(frames, axis=0)
    counts = []
    for number in range(WINDOW, len(frames)):
        frame = frames[number]
        masks = [
            pyopia.process.segment(pyopia.background.correct_im_accurate(light, frame, True), 0.85)
            for light in (frames[number - WINDOW : number].mean(axis=0), water)
        ]
        contrast = 1 - frame / water / np.median(frame / water)
        strong = ndimage.binary_propagation(contrast > 0.06, mask=contrast > 0.03)
        joined = ndimage.binary_erosion(ndimage.binary_dilation(strong, DISC), DISC, border_value=1)
        masks += [pyopia.process.clean_bw(mask, 12) for mask in (strong, joined)]
        counts.append([ndimage.label(mask, TOUCHING)[1] for mask in masks])
    reported = len(frames) - WINDOW
    steps = np.mean(counts, axis=0)
    assert np.isclose(steps[0], len(theirs) / reported), "these are not PyOPIA's steps"
    print("Objects a frame")
    show("PyOPIA", steps[0])
    show("  with a background of clear water, not the last five frames", steps[1])
    show("  and a threshold of 3% that must reach 6% somewhere", steps[2])
    show("  and pieces joined across 6 px", steps[3])
    show("fulmar", len(ours) / reported)
    show("  weighted for the border and for crowding", ours["weight"].sum() / reported)


def explain_sizes(frames: Floats, theirs: Any, ours: Any) -> None:
    """Of the round cells that fulmar found clear of all others."""
    water = np.median(frames, axis=0)
    rows = []
    for number, cells in ours.groupby("number"):
        frame = frames[number]
        contrast = 1 - frame / water / np.median(frame / water)
        clear = pyopia.process.segment(
            pyopia.background.correct_im_accurate(water, frame, True), 0.85
        )
        found = theirs[theirs["number"] == number]
        for cell in cells[cells["major_um"] < 1.15 * cells["minor_um"]].itertuples():
            at = round(cell.y_px), round(cell.x_px)
            if KDTree(cells[["y_px", "x_px"]]).query(at, 2)[0][1] < 30:
                continue
            core = contrast[max(at[0] - 6, 0) : at[0] + 7, max(at[1] - 6, 0) : at[1] + 7]
            half = ndimage.binary_fill_holes(contrast > np.percentile(core, 90) / 2)
            labels = [ndimage.label(mask, TOUCHING)[0] for mask in (clear, half)]
            over = found.query("minr <= @at[0] < maxr and minc <= @at[1] < maxc")
            if len(over) > 0 and all(each[at] > 0 for each in labels):
                areas = [np.sum(each == each[at]) for each in labels]
                diameters = 2 * np.sqrt(np.array(areas) / np.pi)
                rows.append([over["equivalent_diameter"].max(), *diameters, cell.esd_um / PIXEL_UM])
    print(f"Diameter of {len(rows)} lone cells in px: quartiles")
    names = ["PyOPIA", "  with a background of clear water", "  and the edge at half the contrast"]
    for name, column in zip([*names, "fulmar"], np.transpose(rows), strict=True):
        show(name, *np.percentile(column, [25, 50, 75]))


def explain_sums(theirs: Any, side_px: int, folder: Path) -> None:
    """Gives both the same objects, so that only the arithmetic differs."""
    table, dataset = folder / "run-STATS.csv", folder / "imported.fulmar"
    theirs.drop(columns="number").to_csv(table, index=False)
    fulmar("import", table, "--out", dataset, *CALIBRATION, "--frame-size", f"{side_px},{side_px}")
    total, sizes = (
        fulmar("table", dataset, "concentration").iloc[0],
        fulmar("table", dataset, "sizes"),
    )
    number, volume, frame_l, _ = pyopia.statistics.nc_vc_from_stats(
        theirs, PIXEL_UM, PATH_MM, side_px, side_px
    )
    mids, by_bin = pyopia.statistics.vd_from_stats(theirs, PIXEL_UM)
    upper_edges = pyopia.statistics.get_size_bins()[1][1:]
    own_volumes = np.sum(np.pi / 6 * (theirs["equivalent_diameter"] * PIXEL_UM) ** 3) * 1e-9
    print(f"{'Sums over the same objects':64}{'litres':>10}{'per L':>10}{'uL/L':>10}{'d50 um':>10}")
    show("PyOPIA", frame_l, number, volume, pyopia.statistics.d50_from_vd(by_bin, mids))
    show(
        "  with each object's own volume, and d50 at the bins' ends",
        frame_l,
        number,
        own_volumes / frame_l,
        pyopia.statistics.d50_from_vd(by_bin, upper_edges),
    )
    show("fulmar", total["volume_l"], total["per_l"], sizes["ul_per_l"].sum(), sizes["d50_um"][0])


def beside_the_truth(raw: Path, scene: str, same_water: Path | None = None) -> None:
    """Real frames cannot say who is right, and these can."""
    width, height, frames = 816, 680, 45
    fulmar(
        "simulate",
        "frames",
        "--out",
        raw,
        "--width",
        width,
        "--height",
        height,
        "--frames",
        frames,
        "--pixel-size",
        PIXEL_UM,
        "--path-length",
        PATH_MM,
        "--no-layers",
        "--patchiness",
        0,
        *scene.split(),
    )
    theirs, ours = run_pyopia(raw).dropna(subset="equivalent_diameter"), run_fulmar(raw)
    frame_l = pyopia.statistics.get_sample_volume(PIXEL_UM, PATH_MM, width, height)
    truth = pd.read_csv((same_water or raw) / "truth.csv")
    truth = truth[truth["frame"] >= sorted(raw.glob("*.silc"))[WINDOW].name]
    truth = truth[truth["x_px"].between(0, width) & truth["y_px"].between(0, height)]
    reported = frames - WINDOW
    print(f"{scene:64}{'litres':>10}{'per L':>10}{'median px':>10}")
    show("truth", np.nan, len(truth) / reported / frame_l, truth["esd_px"].median())
    show(
        "PyOPIA", frame_l, len(theirs) / reported / frame_l, theirs["equivalent_diameter"].median()
    )
    show(
        "fulmar",
        ours.attrs["frame_l"],
        ours["weight"].sum() / reported / ours.attrs["frame_l"],
        ours["esd_um"].median() / PIXEL_UM,
    )


def main() -> None:
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        frames = as_silc("holography", folder / "dark")
        theirs, ours = run_pyopia(folder / "dark"), run_fulmar(folder / "dark")
        explain_objects(frames, theirs, ours)
        explain_sizes(frames, theirs, ours)
        explain_sums(theirs, frames.shape[1], folder)
        discs = "--shapes discs --min-size 20 --max-size 21"
        beside_the_truth(folder / "even", f"{discs} --objects 12")
        # Its own truth lacks the objects in the dark.
        beside_the_truth(folder / "rig", f"{discs} --objects 12 --lighting rig", folder / "even")
        beside_the_truth(folder / "blank", "--objects 0")


if __name__ == "__main__":
    main()
