"""Runs the benchmarks: every NAME_bench.cc and NAME_bench.py here, or those named."""

import os
import subprocess
import sys
from pathlib import Path

from program import FULMAR, ROOT

BENCH = ROOT / "bench"
PROGRAMS = FULMAR.parent


def main(wanted: list[str]) -> int:
    commands: dict[str, list[str | Path]] = {
        source.stem.removesuffix("_bench"): (
            [sys.executable, source] if source.suffix == ".py" else [PROGRAMS / source.stem]
        )
        for source in sorted(BENCH.glob("*_bench.*"))
    }
    if unknown := set(wanted) - set(commands):
        print(f"No benchmark {', '.join(unknown)}. There are: {', '.join(commands)}.")
        return 2
    os.environ["PYTHONPATH"] = str(PROGRAMS.parent / "python")
    failed = False
    for name in wanted or commands:
        print(f"\n== {name}", flush=True)
        failed |= subprocess.run(commands[name], check=False).returncode != 0
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
