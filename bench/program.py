"""Runs the built program for the benchmarks, and says what a run cost."""

import csv
import io
import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
FULMAR = ROOT / "build/release/bin/fulmar"
DATA = Path(os.environ.get("FULMAR_DATA", ROOT / "build/data"))


@dataclass
class Run:
    printed: str
    cpu_s: float
    wall_s: float
    peak_mb: float  # Never less than that of the process that started it.

    @property
    def rows(self) -> list[dict[str, str]]:
        return list(csv.DictReader(io.StringIO(self.printed)))

    @property
    def facts(self) -> dict[str, Any]:
        return dict(json.loads(self.printed))


def run(*words: object, keep_output: bool = True) -> Run:
    command = [str(word) for word in words]
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as messages:
        start_s = time.perf_counter()
        with subprocess.Popen(command, stdout=out, stderr=messages) as child:
            _, status, usage = os.wait4(child.pid, 0)
        wall_s = time.perf_counter() - start_s
        out.seek(0)
        messages.seek(0)
        if status != 0:
            raise SystemExit(f"{' '.join(command)} failed:\n{messages.read()}")
        printed = out.read() if keep_output else ""
    return Run(printed, usage.ru_utime + usage.ru_stime, wall_s, usage.ru_maxrss / 1024)


def fulmar(*words: object) -> Run:
    return run(FULMAR, *words)
