"""Makes bundled.onnx from the National Data Science Bowl crops, and scores it. See README.md."""

import argparse
import math
import subprocess
import tempfile
import zlib
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

Opacity = NDArray[np.float32]  # 0 is clear water and 1 is black.

ROOT = Path(__file__).resolve().parent.parent
CREDIT = (
    "Data: PlanktonSet 1.0 (Cowen, Sponaugle, Robinson and Luo 2015), ISIIS shadowgraph images "
    "from the National Data Science Bowl, merged into coarse groups; the copy used states no "
    "licence. Bubbles and oil droplets are rendered. The model has seen no real SilCam images."
)
# By how the names of the source's classes start. The rest are "other".
GROUPS = {
    "appendicularian": ("appendicularian",),
    "chaetognath": ("chaetognath",),
    "copepod": ("copepod",),
    "detritus": ("detritus", "unknown_blobs"),
    "diatom_chain": ("diatom_chain",),
    "echinoderm_larva": ("echino",),
    "faecal_pellet": ("fecal_pellet",),
    "fish_larva": ("fish_larvae",),
    "jelly": ("hydromedusae", "ephyra", "jellies", "ctenophore"),
    "other_crustacean": ("amphi", "crustacean", "decapods", "euphausiids", "shrimp", "stomatopod"),
    "other_protist": ("protist",),
    "pelagic_snail": ("pteropod", "heteropod"),
    "polychaete": ("polychaete",),
    "radiolarian": ("acantharia", "radiolarian"),
    "salp_doliolid": ("tunicate",),
    "siphonophore": ("siphonophore",),
    "trichodesmium": ("trichodesmium",),
}
RENDERED_PER_KIND = {"train": 2000, "val": 60}
DARK_FIELD_SHARE = 0.25
# Narrower than by default, since `process` runs it on every object of every frame.
SETTINGS = ("--method", "compact", "--network-width", "0.75", "--epochs", "20", "--balance", "none")


def group_of(source_class: str) -> str:
    return next(
        (name for name, starts in GROUPS.items() if source_class.startswith(starts)), "other"
    )


def read_opacity(file: Path) -> Opacity:
    return np.asarray(1 - np.asarray(Image.open(file).convert("L"), np.float32) / 255, np.float32)


def resized(opacity: Opacity, factor: float) -> Opacity:
    height, width = (max(1, round(side * factor)) for side in opacity.shape)
    return np.asarray(Image.fromarray(opacity).resize((width, height), Image.Resampling.BICUBIC))


def render_sphere(kind: str, random: Generator) -> Opacity:
    """Lit from behind, a sphere is a lens: gas leaves a small bright spot, oil a broad one."""
    radius_px = math.exp(random.uniform(math.log(7), math.log(50)))
    reach = int(1.3 * radius_px) + 6
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1] / radius_px
    x = x * random.uniform(0.85, 1.15)
    cover = np.clip((1 - np.hypot(x, y)) * radius_px + 0.5, 0, 1)
    if kind == "bubble":
        rim, window, clear = random.uniform((0.75, 0.15, 0.5), (1.0, 0.42, 1.0))
    else:
        rim, window, clear = random.uniform((0.5, 0.55, 0.25), (0.95, 0.9, 0.95))
    off_centre = np.hypot(x - random.normal(0, 0.04), y - random.normal(0, 0.04))
    light = clear * np.exp(-((off_centre / window) ** random.uniform(2, 12)))
    return np.asarray(cover * rim * (1 - light), np.float32)


def in_dark_field(opacity: Opacity, random: Generator) -> Opacity:
    """Lit from the side, edges and fine structure scatter light, and a smooth body stays faint."""
    reach_px = max(0.6, max(opacity.shape) / 110 * random.uniform(0.7, 1.5))
    solid = np.minimum(opacity / opacity.max() * random.uniform(1, 3), 1)
    edges = solid - ndimage.minimum_filter(solid, 1 + 2 * math.ceil(reach_px))
    grain = ndimage.gaussian_filter(random.normal(0, 1, opacity.shape), reach_px * 2)
    patches = np.exp(random.uniform(0.1, 0.6) * grain / grain.std())
    glow = patches * (edges + random.uniform(0.05, 0.5) * solid)
    return np.asarray(glow / glow.max() * random.uniform(0.7, 1.5), np.float32)


def as_another_camera(
    opacity: Opacity, neighbour: Opacity, dark_field_share: float, random: Generator
) -> Opacity:
    """At another scale, focus, contrast and noise, and cut out as `process` cuts objects."""
    side_px = max(opacity.shape)
    factor = math.exp(random.uniform(math.log(0.6), math.log(2.5)))
    factor = float(np.clip(factor, min(1, 30 / side_px), 260 / side_px))
    scene = np.pad(resized(opacity, factor), 12).clip(0, 1)
    if random.random() < dark_field_share:
        scene = in_dark_field(scene, random)
    scene = ndimage.gaussian_filter(scene, random.uniform(0, 1.3) * math.sqrt(factor))
    scene = (scene ** random.uniform(0.75, 1.3) * random.uniform(0.55, 1.35)).clip(0, 1)

    # Faint parts and specks that do not touch the body fall outside the box.
    found = scene >= random.uniform(0.05, 0.3) * scene.max()
    regions = ndimage.label(ndimage.maximum_filter(found, int(random.integers(1, 8))))[0] * found
    body = np.bincount(regions[found]).argmax()
    box = ndimage.find_objects(regions)[body - 1]
    margin_px = int(random.integers(2, 11))
    crop = scene[tuple(slice(max(0, s.start - margin_px), s.stop + margin_px) for s in box)]

    if random.random() < 0.15:
        corner = random.uniform(-0.1, 0.1, 2) * crop.shape
        edge = ndimage.affine_transform(
            neighbour, np.ones(2), np.divide(neighbour.shape, 1.6) + corner, crop.shape, order=1
        )
        crop = 1 - (1 - crop) * (1 - np.rot90(edge, 2 * int(random.integers(2))))
    noise = random.normal(0, 0.035 * random.random() ** 2, crop.shape)
    return np.asarray(1 - (1 - crop) * random.uniform(0.93, 1.02) + noise, np.float32)


def save(opacity: Opacity, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray((255.5 - 255 * opacity.clip(0, 1)).astype(np.uint8)).save(file)


def write_views(out: Path, task: tuple[str, Path | str, Path, int, bool]) -> None:
    name, source, neighbour_file, copies, with_original = task
    random = np.random.default_rng(zlib.crc32(name.encode()))
    opacity = read_opacity(source) if isinstance(source, Path) else render_sphere(source, random)
    if with_original:
        save(opacity, out / f"{name}.pgm")
    neighbour = read_opacity(neighbour_file)
    # A sphere's edge alone does not tell gas from oil.
    dark_field_share = (
        DARK_FIELD_SHARE if isinstance(source, Path) and name.startswith("learn") else 0
    )
    for copy in range(copies):
        save(
            as_another_camera(opacity, neighbour, dark_field_share, random),
            out / f"{name}-{copy}.pgm",
        )


def write_folders(ndsb: Path, out: Path) -> None:
    """Fills out/learn with train and val, and the test crops into out/real and out/altered."""
    tasks: list[tuple[str, Path | str, Path, int, bool]] = []
    for split in ("train", "val", "test"):
        files = sorted((ndsb / split).glob("*/*.jpg"))
        groups = [group_of(file.parent.name) for file in files]
        sizes = {group: groups.count(group) for group in set(groups)}
        for index, (file, group) in enumerate(zip(files, groups, strict=True)):
            name, neighbour = f"{group}/{file.stem}", files[index * 7919 % len(files)]
            if split == "test":
                tasks.append((f"real/{name}", file, neighbour, 0, True))
                tasks.append((f"altered/{name}", file, neighbour, 1, False))
            else:
                # Rare groups get more copies: other waters have other proportions.
                copies = min(8, round(120 / math.sqrt(sizes[group]))) if split == "train" else 1
                tasks.append((f"learn/{split}/{name}", file, neighbour, copies, True))
        for kind in ("bubble", "oil_droplet"):
            for index in range(RENDERED_PER_KIND.get(split, 0)):
                neighbour = files[index * 7919 % len(files)]
                tasks.append((f"learn/{split}/{kind}/{index}", kind, neighbour, 1, False))
    with ProcessPoolExecutor() as pool:
        list(pool.map(partial(write_views, out), tasks, chunksize=100))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ndsb", type=Path, help="the folder that holds train, val and test")
    parser.add_argument("--out", type=Path, default=ROOT / "models/bundled.onnx")
    parser.add_argument("--fulmar", type=Path, default=ROOT / "build/release/bin/fulmar")
    arguments = parser.parse_args()

    def fulmar(*words: str | Path) -> None:
        subprocess.run([arguments.fulmar, *words], check=True)

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_folders(arguments.ndsb, folder)
        settings = (*SETTINGS, "--minutes", "600", "--credit", CREDIT, "--overwrite")
        fulmar("train", folder / "learn", "--out", arguments.out, *settings)
        for test in ("real", "altered"):
            print(f"\nOn the {test} test crops:", flush=True)
            fulmar("evaluate", folder / test, "--model", arguments.out, "--by-class")


if __name__ == "__main__":
    main()
