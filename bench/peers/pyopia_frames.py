"""Times PyOPIA 2.16 and fulmar on the same frames, one thread each, without a classifier.

Run it with PYTHONPATH=bench, in a Python (3.12 or later) that has `pip install "pyopia==2.16.*"`.
Both read cached .silc files and measure every object. PyOPIA writes nothing and its start-up is not
counted; fulmar's figure is the whole command, which stores a dataset.
"""

import os
import tempfile
import time
from pathlib import Path

from program import fulmar

WINDOW = 5
TIMED_FRAMES = 4
FULMAR_FRAMES = 400


def time_pyopia(frames: list[Path]) -> tuple[float, float]:
    """CPU seconds and objects a frame, with the settings that PyOPIA generates for a SilCam."""
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    import pyopia.background
    import pyopia.instrument.silcam
    import pyopia.pipeline
    import pyopia.process

    config = pyopia.instrument.silcam.generate_config("", "", "", "")
    del config["steps"]["classifier"], config["steps"]["output"]
    del config["steps"]["statextract"]["export_outputpath"]
    pipeline = pyopia.pipeline.Pipeline(config, initial_steps="")
    for frame in frames[: WINDOW + 1]:
        pipeline.run(str(frame))
    objects = 0
    start = time.process_time()
    for frame in frames[WINDOW + 1 :][:TIMED_FRAMES]:
        pipeline.run(str(frame))
        objects += len(pipeline.data["stats"])
    return (time.process_time() - start) / TIMED_FRAMES, objects / TIMED_FRAMES


def time_fulmar(frames: list[Path], folder: Path) -> tuple[float, float]:
    folder.mkdir()
    for number in range(FULMAR_FRAMES):
        (folder / f"{number}.silc").hardlink_to(frames[number % len(frames)])
    options = ["--model", "none", "--no-crops", "--threads", "1"]
    done = fulmar("process", folder, "--out", folder / "out.fulmar", "--json", *options)
    return done.cpu_s / FULMAR_FRAMES, done.facts["objects"] / FULMAR_FRAMES


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        scene = "--frames 13 --objects 300 --shapes discs --no-layers --patchiness 0 --seed 1001"
        fulmar("simulate", "frames", "--out", folder / "frames", *scene.split())
        frames = sorted((folder / "frames").glob("*.silc"))
        ours, our_objects = time_fulmar(frames, folder / "long")
        theirs, their_objects = time_pyopia(frames)
    print(f"PyOPIA {1000 * theirs:7.1f} CPU ms a frame, {their_objects:.0f} objects")
    print(
        f"fulmar {1000 * ours:7.1f} CPU ms a frame, {our_objects:.0f} objects: {theirs / ours:.0f}x"
    )


if __name__ == "__main__":
    main()
