"""Particle-steps per CPU second of the whole `drift` command, and its scaling over threads."""

import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from program import Run, fulmar
from scipy.io import netcdf_file

PARTICLES, HOURS, STEP_S = 20_000, 48, 300
PARCELS_STEPS_PER_S = {"2-D": 2.89e6, "3-D": 1.43e6}  # From peers/parcels_drift.py.

Array = NDArray[Any]


def eddy_field(levels: int) -> dict[str, Array]:
    """Swaying eddies that weaken with depth, on 150 x 150 nodes, every three hours."""
    axes = {
        "time": np.arange(0, HOURS + 1, 3) * 3600.0,
        "depth": 200 * np.linspace(0, 1, levels) ** 2,
        "lat": np.linspace(58, 62, 150),
        "lon": np.linspace(0, 8, 150),
    }
    seconds, depth, lat, lon = np.meshgrid(*axes.values(), indexing="ij", sparse=True)
    x, y, fade = 4 * lon + np.sin(seconds / 7116), 8 * lat, np.exp(-depth / 150)
    flow = {
        "U": 0.4 * fade * np.sin(x) * np.cos(y),
        "V": -0.4 * fade * np.cos(x) * np.sin(y),
        "W": 2e-4 * np.sin(np.pi * depth / 200) * np.sin(x) * np.sin(y),  # Downwards.
    }
    return axes | {name: values.astype(np.float32) for name, values in flow.items()}


def write_field(path: Path, field: dict[str, Array]) -> None:
    units = {
        "time": "seconds since 1970-01-01",
        "depth": "m",
        "lat": "degrees_north",
        "lon": "degrees_east",
    }
    with netcdf_file(path, "w") as file:
        for name, unit in units.items():
            file.createDimension(name, len(field[name]))
            axis = file.createVariable(name, "d", [name])
            axis[:], axis.units = field[name], unit
        for name, way, sign in ("U", "eastward", 1), ("V", "northward", 1), ("W", "upward", -1):
            variable = file.createVariable(name, "f", list(units))
            variable[:], variable.units = sign * field[name], "m s-1"
            variable.standard_name = f"{way}_sea_water_velocity"


def scattered_starts(levels: int, count: int = PARTICLES) -> Array:
    deepest_m = 100 if levels > 1 else 0
    return np.random.default_rng(0).uniform((59, 2, 0), (61, 6, deepest_m), (count, 3))


def run_drift(currents: Path, starts: Array, *options: str) -> Run:
    with tempfile.NamedTemporaryFile(suffix=".csv") as table:
        np.savetxt(table.name, starts, "%.8f", ",", header="lat,lon,depth_m", comments="")
        return fulmar("drift", "--currents", currents, "--start", table.name, "--json", *options)


def main() -> None:
    usual = f"--hours={HOURS}", f"--step={STEP_S}"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "eddies.nc"
        for name, levels in ("2-D", 1), ("3-D", 20):
            write_field(path, eddy_field(levels))
            done = run_drift(path, scattered_starts(levels), *usual, "--threads=1")
            rate, peer = done.facts["particle_steps"] / done.cpu_s, PARCELS_STEPS_PER_S[name]
            print(
                f"{name}: {rate:.2e} steps per CPU second; Parcels {peer:.2e}, {rate / peer:.1f}x"
            )
        starts, alone_s = scattered_starts(20, 5 * PARTICLES), 0.0
        for threads in (count for count in (1, 2, 4, 8, 16) if count <= (os.cpu_count() or 1)):
            wall_s = run_drift(path, starts, *usual, f"--threads={threads}").wall_s
            alone_s = alone_s or wall_s
            print(f"3-D, --threads {threads}: {wall_s:.2f} s, {alone_s / wall_s:.2f}x")


if __name__ == "__main__":
    main()
