"""A small COCO set with every kind of object, and a way to compare two sets through pycocotools."""

import json

import numpy as np
from PIL import Image
from pycocotools import mask as rle
from pycocotools.coco import COCO

FORMULA = "=1+1"
WIDTH, HEIGHT = 97, 61


def write_coco(folder, kind):
    """Three images, the last without objects. `kind` is boxes, outlines or keypoints."""
    random = np.random.default_rng(3)
    (folder / "images").mkdir(parents=True)
    images, annotations = [], []
    for index in range(3):
        pixels = random.integers(0, 255, (HEIGHT, WIDTH, 3), dtype=np.uint8)
        Image.fromarray(pixels).save(folder / "images" / f"p{index}.png")
        images.append({"id": index, "file_name": f"p{index}.png", "width": WIDTH, "height": HEIGHT})
    for index in range(6):
        x, y = 30 * (index % 3) + random.uniform(0, 3), random.uniform(0, 30)
        entry = {"id": index, "image_id": index // 3, "category_id": [0, 74673216][index % 2]}
        entry["bbox"] = [x, y, 20.25, 25.5]
        if kind == "keypoints":
            entry["keypoints"] = [x + 1.125, y + 2, 2, 0, 0, 0, x + 9, y + 11.5, 2]
        elif kind == "outlines" and index % 2:
            entry["segmentation"] = [[x, y, x + 20.25, y + 3.3, x + 7.77, y + 25.5]]
        elif kind == "outlines":
            ring = np.zeros((HEIGHT, WIDTH), np.uint8, order="F")
            ring[int(y) : int(y) + 20, int(x) : int(x) + 15] = 1
            ring[int(y) + 5 : int(y) + 9, int(x) + 4 : int(x) + 8] = 0
            ring[int(y) + 23, int(x) + 2] = 1
            encoded = rle.encode(ring)
            entry["bbox"] = rle.toBbox(encoded).tolist()
            entry["segmentation"] = {**encoded, "counts": encoded["counts"].decode()}
        annotations.append(entry)
    points = {"keypoints": ["eye", "fin", "tail"]} if kind == "keypoints" else {}
    categories = [{"id": 0, "name": FORMULA, **points}, {"id": 74673216, "name": "no", **points}]
    whole = {"images": images, "annotations": annotations, "categories": categories}
    (folder / "annotations.json").write_text(json.dumps(whole))
    return folder


def objects_in(file):
    """Sorted by image and place, each with its label, and its pixels if it has an outline."""
    coco = COCO(str(file))
    objects = [
        {
            **entry,
            "image": coco.imgs[entry["image_id"]]["file_name"].split("/")[-1],
            "label": coco.cats[entry["category_id"]]["name"],
            "pixels": coco.annToRLE(entry) if entry.get("segmentation") else None,
        }
        for entry in coco.anns.values()
    ]
    return sorted(objects, key=lambda each: (each["image"], np.round(each["bbox"], 1).tolist()))


def field(objects, name):
    return [each[name] for each in objects]
