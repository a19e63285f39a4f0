"""Parcels 3.1 beside `drift`: speed on the benchmark's fields, and end points in a real model.

pip install parcels==3.1.4 pyproj
PYTHONPATH=bench python bench/peers/parcels_drift.py build/data/ocean/arctic20.nc
"""

import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import parcels
import pyproj
from drift_bench import HOURS, STEP_S, Array, eddy_field, run_drift, scattered_starts, write_field


def run_parcels(fields: Any, starts: Array, hours: float, three_d: bool) -> tuple[Array, float]:
    """End points, and CPU seconds without loading, compiling or the first step."""
    y, x, depth = starts.T
    cloud = parcels.ParticleSet(
        fields, parcels.JITParticle, lon=x, lat=y, depth=depth, lonlatdepth_dtype=np.float64
    )
    kernel = cloud.Kernel(parcels.AdvectionRK4_3D if three_d else parcels.AdvectionRK4)
    cloud.execute(kernel, runtime=STEP_S, dt=STEP_S, verbose_progress=False)
    started = time.process_time()
    cloud.execute(kernel, endtime=hours * 3600.0, dt=STEP_S, verbose_progress=False)
    cpu_s = time.process_time() - started
    return np.column_stack([cloud.lat_nextloop, cloud.lon_nextloop]), cpu_s


def print_agreement(result: dict[str, Any], theirs: Array, starts: Array) -> None:
    ours = np.array([(row["latitude"], row["longitude"]) for row in result["rows"]])
    active = np.array([row["status"] == "active" for row in result["rows"]])
    apart_m, travelled_m = (
        pyproj.Geod(ellps="WGS84").inv(ours[:, 1], ours[:, 0], other[:, 1], other[:, 0])[2][active]
        for other in (theirs, starts)
    )
    print(
        f"  {active.sum()} of {len(active)} active, {np.median(travelled_m):.0f} m from their "
        f"start; ends apart by {np.median(apart_m):.1f} m (median), {apart_m.max():.1f} m (most)"
    )


def compare_speed(name: str, levels: int) -> None:
    field, starts = eddy_field(levels), scattered_starts(levels)
    data = {key: field[key] for key in ("UVW" if levels > 1 else "UV")}
    axes = {key: field[key] for key in ("time", "depth", "lat", "lon")}
    with tempfile.TemporaryDirectory() as folder:
        write_field(path := Path(folder) / "eddies.nc", field)
        options = f"--hours={HOURS}", f"--step={STEP_S}", "--threads=1"
        done = run_drift(path, starts, *options)
    result, our_s = done.facts, done.cpu_s
    ends, their_s = run_parcels(parcels.FieldSet.from_data(data, axes), starts, HOURS, levels > 1)
    steps = result["particle_steps"]
    print(f"{name}: Parcels {steps / their_s:.2e}, fulmar {steps / our_s:.2e} steps per CPU second")
    print_agreement(result, ends, starts)


def compare_real(path: Path) -> None:
    """Parcels moves in the projection's plane, so its velocities get the map's scale factor."""
    with netCDF4.Dataset(path) as file:
        projection = pyproj.Proj(file["polar_stereographic"].proj4)
        x, y, seconds = (np.array(file[name][:]) for name in ("X", "Y", "time"))
        scale = (1 + np.sin(np.radians(60))) / (1 + np.sin(np.radians(file["latitude"][:])))
        data = {key: np.ma.filled(file[key.lower()][:, 0] * scale, 0) for key in "UV"}
    axes = {"lon": x - x[0], "lat": y - y[0], "time": seconds - seconds[0]}
    fields = parcels.FieldSet.from_data(data, axes, mesh="flat")
    planar = np.random.default_rng(0).uniform((2e5, 2e5, 0), (6e5, 6e5, 0), (2000, 3))

    def to_places(points: Array) -> Array:
        lon, lat = projection(points[:, 1] + x[0], points[:, 0] + y[0], inverse=True)
        return np.column_stack([lat, lon, np.zeros(len(points))])

    result = run_drift(path, to_places(planar), "--hours=72").facts
    print(f"{path.name}, 72 hours:")
    print_agreement(result, to_places(run_parcels(fields, planar, 72, False)[0]), to_places(planar))


if __name__ == "__main__":
    compare_real(Path(sys.argv[1]))
    compare_speed("2-D", 1)
    compare_speed("3-D", 20)
