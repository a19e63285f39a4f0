"""Each backbone as fulmar writes it, beside timm's or transformers' own.

Run it with PYTHONPATH=bench, in a Python that has torch, timm, transformers and onnxruntime.
tests/test_training.py holds the sums it prints.
"""

import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
import timm
import torch
from program import fulmar
from transformers import AutoModel

MEAN = torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1)
SPREAD = torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1)


def reference(name: str, image: torch.Tensor) -> torch.Tensor:
    """Class tokens or mean maps, two thirds of the way through the network and at its end."""
    pixels = (image - MEAN) / SPREAD
    if "dinov2" in name:
        network = AutoModel.from_pretrained(name).eval()
        states = network(pixels, output_hidden_states=True).hidden_states
        parts = [network.layernorm(states[block])[0, 0] for block in (8, 12)]
    else:
        maps = timm.create_model(f"hf_hub:{name}", pretrained=True, features_only=True).eval()(
            pixels
        )
        parts = [stage[0].mean((1, 2)) for stage in maps[3:]]
    return torch.nn.functional.normalize(torch.cat(parts), dim=0).detach()


def main() -> None:
    for name in ("timm/resnet18.a1_in1k", "timm/resnet50.a1_in1k", "facebook/dinov2-small"):
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "m.onnx"
            fulmar("train", ".", "--task", "embed", "--backbone", name, "--out", file)
            session = onnxruntime.InferenceSession(file)
        channel, y, x = np.indices(session.get_inputs()[0].shape[1:])
        image = (0.5 + 0.5 * np.sin(x * y / 300 + channel)).astype(np.float32)[None]
        theirs = reference(name, torch.from_numpy(image)).numpy()
        gap = np.abs(session.run(["embedding"], {"image": image})[0][0] - theirs).max()
        sums = [round(float(part), 5) for part in theirs.reshape(8, -1).sum(1)]
        print(f"{name}: largest difference {gap:.1e}; sums of eighths {sums}")


if __name__ == "__main__":
    main()
