"""Lipid sacs of 15 copepods by three-fold cross-validation: Dice, and the error in lipid mass."""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from program import DATA, fulmar
from pycocotools import mask as coco_mask

SACS = DATA / "traits"
FOLDS = 3
EPOCHS = sys.argv[1] if len(sys.argv) > 1 else "140"


def lipid_mg(area_px: float) -> float:
    return float(0.197 * (area_px * 0.023**2) ** 1.38)


def main(folder: Path) -> None:
    names = sorted(file.name for file in (SACS / "images").iterdir())
    results = []
    for fold in range(FOLDS):
        held_out = names[fold::FOLDS]
        for kind in ("images", "masks"):
            shutil.copytree(
                SACS / kind, folder / f"{fold}/{kind}", ignore=shutil.ignore_patterns(*held_out)
            )
        model = folder / f"{fold}.onnx"
        settings = f"--task segment --label lipid_sac --epochs {EPOCHS} --threads 1"
        fulmar("train", folder / str(fold), "--out", model, *settings.split())
        for name in held_out:
            truth = np.array(Image.open(SACS / "masks" / name)) > 0
            found = np.zeros_like(truth)
            for row in fulmar("predict", SACS / "images" / name, "--model", model).rows:
                found |= (
                    coco_mask.decode({"size": truth.shape, "counts": row["mask"].lstrip("'")}) > 0
                )
            dice = 2 * (found & truth).sum() / (found.sum() + truth.sum())
            results.append((dice, lipid_mg(truth.sum()), lipid_mg(found.sum())))
    dices, true_mg, found_mg = np.array(results).T
    errors = np.abs(found_mg - true_mg)
    guesses = np.abs(true_mg.mean() - true_mg)
    print(f"Dice: mean {dices.mean():.3f}, median {np.median(dices):.3f}, worst {dices.min():.3f}")
    print(
        f"Lipid mass: mean error {errors.mean():.3f} mg, median {np.median(errors / true_mg):.0%}"
    )
    print(f"Always guessing the mean: {guesses.mean():.3f} mg, {np.median(guesses / true_mg):.0%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
