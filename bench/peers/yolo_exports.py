"""Real YOLO exports, run by fulmar and by their makers' own code.

    PYTHONPATH=bench python bench/peers/yolo_exports.py FOLDER IMAGE...

Needs ultralytics, yolov5, onnx and onnxruntime. The networks are built from the makers'
descriptions and given random weights, so nothing is downloaded. The exports stay in FOLDER.
"""

import functools
import os
import sys
from pathlib import Path
from typing import Any

from program import fulmar

OUT = Path(sys.argv[1]).resolve()
OUT.mkdir(exist_ok=True)
os.environ.update(
    YOLO_OFFLINE="1",
    YOLO_AUTOINSTALL="0",
    YOLOv5_AUTOINSTALL="0",
    YOLO_VERBOSE="0",
    YOLO_CONFIG_DIR=str(OUT),
    YOLOV5_CONFIG_DIR=str(OUT),
)

import cv2  # noqa: E402
import numpy as np  # noqa: E402
import onnxruntime  # noqa: E402
import torch  # noqa: E402
import ultralytics  # noqa: E402
import yolov5.export  # noqa: E402
import yolov5.models.yolo  # noqa: E402
from yolov5.utils.augmentations import letterbox  # noqa: E402
from yolov5.utils.general import non_max_suppression, scale_boxes  # noqa: E402
from yolov5.utils.segment.general import process_mask_native  # noqa: E402

IMAGES = sys.argv[2:]
SIDE = 320


def tensor_of(file: str, side: int) -> Any:
    pixels = letterbox(cv2.imread(file), side, auto=False)[0]
    return torch.from_numpy(pixels[..., ::-1].transpose(2, 0, 1).copy())[None] / 255


def liven(network: Any) -> None:
    """Settles the batch norms on real images, so that outputs vary as a trained network's do."""
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
            layer.weight.data.fill_(0.5)
    for name, values in network.model[-1].named_parameters():
        if name.endswith("bias") and "bn" not in name:
            values.data.zero_()
    with torch.no_grad():
        network.train()(torch.cat([tensor_of(file, SIDE) for file in IMAGES]))
    network.eval()


def found_by_fulmar(model: Path, image: str, least: float) -> list[dict[str, str]]:
    return fulmar("predict", image, "--model", model, "--min-score", least).rows


def compare(model: Path, image: str, boxes: Any, names: Any, points: Any, areas: Any) -> None:
    """The makers' best objects, down to the widest gap in score among the first forty."""
    scores = boxes[:40, 4]
    count = 10 + int(np.argmax(scores[9:-1] - scores[10:]))
    rows = found_by_fulmar(model, image, (scores[count - 1] + scores[count]) / 2)
    ours = np.array(
        [[float(row[key]) for key in ("x_px", "y_px", "width_px", "height_px")] for row in rows]
    )
    ours[:, 2:] += ours[:, :2]
    worst = {"corner_px": 0.0, "score": 0.0, "point_px": 0.0, "area_share": 0.0}
    same_class = 0
    for index, box in enumerate(boxes[:count]):
        gaps = np.abs(ours - box[:4]).max(axis=1)
        nearest = np.argmin(gaps + np.abs([float(row["score"]) - box[4] for row in rows]))
        row = rows[nearest]
        same_class += row["label"] == names[int(box[5])]
        errors = {"corner_px": gaps[nearest], "score": abs(float(row["score"]) - box[4])}
        if points is not None:
            values = [float(row[key]) for key in row if key.endswith(("_x_px", "_y_px"))]
            errors["point_px"] = np.abs(np.array(values) - points[index].ravel()).max()
        if areas is not None:
            errors["area_share"] = abs(int(row["area_px"]) - areas[index]) / np.prod(
                box[2:4] - box[:2]
            )
        worst |= {key: max(worst[key], float(error)) for key, error in errors.items()}
    figures = ", ".join(f"{key} {value:.2g}" for key, value in worst.items())
    print(f"{model.name}: {len(rows)} objects against {count}, {same_class} alike; worst {figures}")


def check_ultralytics(description: str, **options: Any) -> None:
    model = ultralytics.YOLO(f"{description}.yaml")
    liven(model.model)
    exported = Path(model.export(format="onnx", imgsz=SIDE, simplify=False, **options))
    file = exported.rename("-".join([description, *options]) + ".onnx")
    for image in IMAGES[:2]:
        theirs = ultralytics.YOLO(file, task=model.task)
        result = theirs.predict(image, conf=0.01, imgsz=SIDE, retina_masks=True)[0]
        points = None if result.keypoints is None else result.keypoints.xy.numpy()
        areas = None if result.masks is None else result.masks.data.sum((1, 2)).numpy()
        compare(file, image, result.boxes.data.numpy(), result.names, points, areas)


def check_yolov5(description: str, side: int) -> None:
    kind = "SegmentationModel" if "seg" in description else "DetectionModel"
    folder = Path(yolov5.models.yolo.__file__).parent
    network = getattr(yolov5.models.yolo, kind)(
        str(next(folder.rglob(f"{description}.yaml"))), nc=7
    )
    network.names = dict(enumerate(["fish", "jelly", "Darwin's frog", "d", "e", "f", "g"]))
    liven(network)
    network.fuse().model[-1].export = True
    file = Path(f"{description}.onnx")
    yolov5.export.export_onnx(network, tensor_of(IMAGES[0], side), file, 12, False, False)
    session = onnxruntime.InferenceSession(file)
    for image in IMAGES[:2]:
        outputs = session.run(None, {"images": tensor_of(image, side).numpy()})
        masks = 32 * (len(outputs) - 1)
        boxes = non_max_suppression(torch.from_numpy(outputs[0]), 0.25, max_det=1000, nm=masks)[0]
        shape = cv2.imread(image).shape[:2]
        scale_boxes((side, side), boxes[:, :4], shape)
        # fulmar leaves out what lies wholly in the padding, or has no pixel in its mask.
        boxes = boxes[(boxes[:, 2:4] > boxes[:, :2] + 0.01).all(dim=1)][:60]
        areas = None
        if masks:
            prototypes = torch.from_numpy(outputs[1][0])
            areas = process_mask_native(prototypes, boxes[:, 6:], boxes[:, :4], shape).sum((1, 2))
            boxes, areas = boxes[areas > 0], areas[areas > 0].numpy()
        compare(file, image, boxes.numpy(), network.names, None, areas)


IMAGES = [str(Path(image).resolve()) for image in IMAGES]
os.chdir(OUT)
ultralytics.settings.update(sync=False)
torch.manual_seed(0)
torch.onnx.export = functools.partial(torch.onnx.export, dynamo=False)
check_yolov5("yolov5s", 512)
check_yolov5("yolov5n-seg", SIDE)
for name in ("yolov8n", "yolov8n-seg", "yolov8n-pose", "yolo11n", "yolov10n"):
    check_ultralytics(name)
check_ultralytics("yolov8n", dynamic=True)
check_ultralytics("yolov8n", nms=True)
