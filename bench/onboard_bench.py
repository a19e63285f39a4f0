"""`onboard` beside `simulate vehicle`: delay and load, 100 kills, and 48 simulated hours.

Give some of `speed`, `kills` and `endurance` to run only those. All take about ten minutes.
"""

import contextlib
import itertools
import json
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from program import FULMAR


def start(*arguments: object) -> subprocess.Popen[str]:
    command = [str(FULMAR), *map(str, arguments), "--json"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def finish(program: subprocess.Popen[str]) -> Any:
    output, messages = program.communicate()
    if program.returncode != 0:
        raise RuntimeError(messages)
    return json.loads(output)


@contextlib.contextmanager
def vehicle(*flags: object) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        simulator = start("simulate", "vehicle", "--port", 0, "--out", folder, *flags)
        assert simulator.stderr
        simulator.stderr.readline()
        try:
            yield Path(folder)
        finally:
            simulator.terminate()
            simulator.communicate()


@contextlib.contextmanager
def camera(folder: Path, *scene: object) -> Iterator[list[object]]:
    """Writes five frames a second. Gives the flags for a service that watches them."""
    finish(start("simulate", "frames", "--out", folder / "scene", "--frames", 17, *scene))
    pictures = [(file.suffix, file.read_bytes()) for file in sorted(folder.glob("scene/**/*silc"))]
    frames = folder / "camera"
    frames.mkdir()
    stop = threading.Event()

    def write() -> None:
        began = time.time()
        for index, (suffix, data) in enumerate(itertools.cycle(pictures)):
            if stop.wait(began + index / 5 - time.time()):
                return
            (frames / f"D{datetime.now(UTC):%Y%m%dT%H%M%S.%f}{suffix}").write_bytes(data)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        yield [
            "onboard",
            "--config",
            folder / "onboard.toml",
            "--frames",
            frames,
            "--surface-depth=-1",
        ]
    finally:
        stop.set()
        writer.join()


def query(folder: Path, sql: str) -> list[Any]:
    with contextlib.closing(sqlite3.connect(folder / "mission.fulmar", timeout=60)) as dataset:
        return dataset.execute(sql).fetchall()


def memory_mb(program: subprocess.Popen[str], field: str) -> float:
    status = Path(f"/proc/{program.pid}/status").read_text()
    return int(status.partition(field + ":")[2].split()[0]) / 1000 if field in status else 0


def cpu_s(program: subprocess.Popen[str]) -> float:
    fields = Path(f"/proc/{program.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def speed() -> None:
    for objects, seconds, target in (100, 60, "99% in 200 ms"), (20, 20, "under 50% of a core"):
        with (
            vehicle("--fps", 0.001) as folder,
            camera(folder, "--objects", objects, "--no-layers") as flags,
        ):
            service = start(*flags)
            time.sleep(seconds)
            share, peak_mb = cpu_s(service) / seconds, memory_mb(service, "VmHWM")
            service.terminate()
            facts = finish(service)
        print(
            f"{facts['frames']} frames of 2448 x 2048, {facts['objects'] / facts['frames']:.0f} "
            f"objects each, {facts['frames_shed']} shed: median {facts['latency_median_ms']} ms, "
            f"99% {facts['latency_p99_ms']} ms, {share:.0%} of a core, {peak_mb:.0f} MB "
            f"(target: {target})"
        )


def kills() -> None:
    chance = random.Random(1)
    lost_s = []
    with vehicle("--fps", 0.001) as folder:
        with camera(folder, "--width", 320, "--height", 240, "--objects", 2) as flags:
            for _ in range(100):
                service, began = start(*flags, "--queue", 1000), time.time()
                while_starting = chance.random() < 0.2
                for line in [] if while_starting else service.stderr or []:
                    if "connected" in line:
                        began = time.time()
                        break
                time.sleep(chance.uniform(0, 0.3 if while_starting else 2.5))
                service.kill()
                killed = time.time()
                service.communicate()
                if not (folder / "mission.fulmar").exists():
                    continue
                assert query(folder, "PRAGMA quick_check") == [("ok",)]
                [(latest,)] = query(folder, "SELECT max(time) FROM readings")
                lost_s.append(killed - max(began, latest or 0))
            service = start(*flags, "--queue", 1000)
            time.sleep(5)
        time.sleep(2)
        service.terminate()
        mapped_l = finish(service)["mapped_volume_l"]
        [(frames, placed_l)] = query(
            folder, "SELECT count(*), sum(volume_l * weight * (depth_m NOT NULL)) FROM frames"
        )
        replay = finish(start("onboard", "--replay", folder / "mission.fulmar"))
        print(
            f"100 kills: the dataset always opened; at most {max(lost_s):.2f} s lost (target 1 s); "
            f"{frames} frames stored of {len(list(folder.glob('camera/*')))} written; "
            f"{mapped_l:.6f} L in the map and {placed_l:.6f} L in the dataset; "
            f"{replay['differences']} of {replay['decisions']} decisions differ in a replay"
        )


def endurance() -> None:
    with vehicle("--hours", 48, "--speed", 1e6, "--fps", 0.02) as folder:
        service = start("onboard", "--config", folder / "onboard.toml")
        messages = threading.Thread(target=service.stderr.read if service.stderr else None)
        messages.start()
        by_quarter = [0.0] * 4
        while service.poll() is None:
            time.sleep(1)
            with contextlib.suppress(sqlite3.Error, TypeError, OSError):
                [(hours,)] = query(folder, "SELECT (max(time) - min(time)) / 3600 FROM frames")
                quarter = min(3, int(hours / 12))
                by_quarter[quarter] = max(by_quarter[quarter], memory_mb(service, "VmRSS"))
        messages.join()
        facts = finish(service)
        print(
            f"{hours:.1f} h, {facts['frames']} frames, {facts['phase']}: most memory in "
            f"each quarter {', '.join(f'{mb:.0f}' for mb in by_quarter)} MB (target: flat, under "
            f"500); dataset {(folder / 'mission.fulmar').stat().st_size / 1e6:.0f} MB"
        )


if __name__ == "__main__":
    for part in speed, kills, endurance:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
