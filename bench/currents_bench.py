"""The current in the real PD0 file, and the time that `currents` takes."""

import json
import os
import resource
import subprocess
from pathlib import Path

import numpy as np
from drift_bench import PROGRAM


def main() -> None:
    log = Path(os.environ["FULMAR_DATA"]) / "ocean/adcp.adc"
    if not log.exists():
        print(f"skipped: no real data at {log}")
        return
    done = subprocess.run([PROGRAM, "currents", log, "--json"], capture_output=True, check=True)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    rows = json.loads(done.stdout)["rows"]
    east, north = np.average(
        [(row["east_m_s"], row["north_m_s"]) for row in rows], 0, [row["samples"] for row in rows]
    )
    print(f"east {east:.3f}, north {north:.3f} m/s (reference 0.017 and 0.10, within 0.02)")
    print(f"four hours of log in {usage.ru_utime + usage.ru_stime:.3f} CPU seconds")


if __name__ == "__main__":
    main()
