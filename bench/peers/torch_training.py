"""Images trained on for each second of CPU time: fulmar beside the same networks in Python PyTorch.

Needs torch, torchvision, transformers and PYTHONPATH=bench. The argument is the ndsb folder.
Start-up is left out on both sides. PyTorch's loader runs in the same process, which spares it the
cost of workers.
"""

import itertools
import random
import shutil
import sys
import tempfile
import time
from pathlib import Path

import torch
from program import fulmar
from torch import nn
from torchvision import datasets, transforms
from transformers import AutoModel

CLASSES = 121


def compact() -> nn.Module:
    plan = [(1, 16, 4, 2), (16, 48, 3, 2), (48, 48, 3, 1), (48, 96, 3, 2), (96, 96, 3, 1)]
    layers: list[nn.Module] = []
    for before, after, kernel, stride in [*plan, (96, 160, 3, 2), (160, 160, 3, 1)]:
        convolution = nn.Conv2d(before, after, kernel, stride, 1, bias=False)
        layers += [convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True)]
    layers += [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(160, 256), nn.BatchNorm1d(256)]
    return nn.Sequential(*layers, nn.ReLU(), nn.Dropout(0.2), nn.Linear(256, CLASSES))


def transformer() -> nn.Module:
    backbone = AutoModel.from_pretrained("facebook/dinov2-small").train()
    backbone.register_forward_hook(lambda _module, _inputs, output: output.pooler_output)
    return nn.Sequential(backbone, nn.Linear(384, CLASSES))


def pytorch_rate(data: Path, method: str, bfloat16: bool) -> float:
    small = method == "compact"
    size, batch, steps = ((48, 64), 128, 12) if small else ((84, 112), 32, 3)
    varied = [
        transforms.Grayscale(1 if small else 3),
        transforms.Resize(size),
        transforms.RandomAffine(
            10, (0.04, 0.04), (0.85, 1.15), 6, transforms.InterpolationMode.BILINEAR
        ),
        transforms.RandomHorizontalFlip(),
        transforms.RandomVerticalFlip(),
        transforms.ColorJitter(contrast=0.2),
        transforms.ToTensor(),
    ]
    images = datasets.ImageFolder(data / "train", transforms.Compose(varied))
    loader = torch.utils.data.DataLoader(images, batch, shuffle=True)
    network = (compact() if small else transformer()).to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), 1e-4)
    ends = []
    for pixels, classes in itertools.islice(loader, steps + 1):
        with torch.autocast("cpu", enabled=bfloat16):
            loss = nn.functional.cross_entropy(network(pixels), classes, label_smoothing=0.1)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        ends.append(time.process_time())
    return batch * steps / (ends[-1] - ends[0])


def fulmar_rate(data: Path, method: str) -> float:
    """From the difference between a longer and a shorter run, validation included."""
    count, epochs = (1400, (2, 8)) if method == "compact" else (360, (2, 3))
    costs = []
    with tempfile.TemporaryDirectory() as folder:
        for file in random.Random(0).sample(sorted((data / "train").glob("*/*")), count):
            (Path(folder) / file.parent.name).mkdir(exist_ok=True)
            shutil.copy(file, Path(folder) / file.parent.name)
        for length in epochs:
            settings = (
                f"--method {method} --epochs {length} --views 1 --threads 1 --overwrite --json"
            )
            done = fulmar("train", folder, "--out", f"{folder}/m.onnx", *settings.split())
            costs.append(done.cpu_s)
    return float(done.facts["training_images"] * (epochs[1] - epochs[0]) / (costs[1] - costs[0]))


def main() -> None:
    torch.set_num_threads(1)
    data = Path(sys.argv[1])
    for method in ("compact", "finetune"):
        ours = fulmar_rate(data, method)
        usual, tuned = (pytorch_rate(data, method, bfloat16) for bfloat16 in (False, True))
        print(
            f"{method}: fulmar {ours:.0f}; PyTorch {usual:.0f} ({ours / usual:.1f}x), "
            f"or {tuned:.0f} in bfloat16 ({ours / tuned:.1f}x)",
            flush=True,
        )


if __name__ == "__main__":
    main()
