"""Peak memory of training on a hundred thousand crops, and on a million.

The crops are small random blots in 20 classes. Training stops after its first steps.
"""

import tempfile
from pathlib import Path

import numpy as np
from program import fulmar

SIDE_PX, CLASSES = 24, 20


def add_crops(folder: Path, first: int, end: int) -> None:
    random = np.random.default_rng(first)
    header = f"P5 {SIDE_PX} {SIDE_PX} 255\n".encode()
    for kind in range(CLASSES):
        (folder / f"class{kind}").mkdir(exist_ok=True)
        for number in range(first + kind, end, CLASSES):
            pixels = np.full((SIDE_PX, SIDE_PX), 240, np.uint8)
            pixels[4:20, 4:20] = random.integers(0, 200, (16, 16))
            (folder / f"class{kind}/{number}.pgm").write_bytes(header + pixels.tobytes())


def main(folder: Path) -> None:
    settings = ["--method=compact", "--minutes=0.1", "--threads=1", "--overwrite"]
    for first, end in ((0, 100_000), (100_000, 1_000_000)):
        add_crops(folder, first, end)
        cost = fulmar("train", folder, "--out", folder / "m.onnx", *settings)
        print(f"{end:9,} crops: {cost.peak_mb:.0f} MB, {cost.cpu_s:.0f} CPU s", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
