"""The current in the real PD0 file, and the time that `currents` takes."""

import numpy as np
from program import DATA, fulmar


def main() -> None:
    log = DATA / "ocean/adcp.adc"
    if not log.exists():
        print(f"skipped: no real data at {log}")
        return
    done = fulmar("currents", log, "--json")
    rows = done.facts["rows"]
    east, north = np.average(
        [(row["east_m_s"], row["north_m_s"]) for row in rows], 0, [row["samples"] for row in rows]
    )
    print(f"east {east:.3f}, north {north:.3f} m/s (reference 0.017 and 0.10, within 0.02)")
    print(f"four hours of log in {done.cpu_s:.3f} CPU seconds")


if __name__ == "__main__":
    main()
