import os
import subprocess

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.interpolate import RegularGridInterpolator
from scipy.io import netcdf_file

DEGREE_EAST_M, DEGREE_NORTH_M = 55800.0, 111412.3  # At 60 N on WGS 84.
HOURS = {"units": "hours since 2024-03-20 00:00:00"}
EAST = {"standard_name": "eastward_sea_water_velocity", "units": "m s-1"}
NORTH = {"standard_name": "northward_sea_water_velocity", "units": "m s-1"}


def write(path, variables):
    """Each variable is (dimensions, values, attributes)."""
    with netcdf_file(path, "w") as file:
        for name, (dimensions, values, attributes) in variables.items():
            values = np.asarray(values)
            for dimension, length in zip(dimensions.split(), values.shape, strict=True):
                if dimension not in file.dimensions:
                    file.createDimension(dimension, length)
            kind = "d" if values.dtype == np.int64 else values.dtype.char
            variable = file.createVariable(name, kind, dimensions.split())
            variable.data[...] = values
            for key, value in attributes.items():
                setattr(variable, key, value)
    return path


def regular():
    """0.2 m/s east at the surface, less with depth, and 0.1 north."""
    depths = np.array([0.0, 10, 40])
    ones = np.ones((2, 3, 11, 21))
    return {
        "time": ("time", [0, 48], dict(HOURS)),
        "depth": ("depth", depths, {"units": "m", "positive": "down"}),
        "lat": ("lat", np.linspace(59.5, 60.5, 11), {"units": "degrees_north"}),
        "lon": ("lon", np.linspace(-6, -4, 21), {"units": "degrees_east"}),
        "u": ("time depth lat lon", ones * (0.2 - 0.005 * depths)[:, None, None], dict(EAST)),
        "v": ("time depth lat lon", ones * 0.1, dict(NORTH)),
    }


@pytest.fixture
def command(tmp_path):
    def make(currents, starts, *options, time="2024-03-20T00:00Z"):
        if isinstance(currents, dict):
            currents = write(tmp_path / "model.nc", currents)
        lines = [f"p{n},{time},{','.join(map(str, start))}" for n, start in enumerate(starts)]
        (tmp_path / "p.csv").write_text("id,time,latitude,longitude,depth_m\n" + "\n".join(lines))
        return "drift", "--currents", currents, "--start", tmp_path / "p.csv", *options

    return make


def moved_m(row, start=(60, -5)):
    east = (float(row["longitude"]) - start[1] + 180) % 360 - 180
    return east * DEGREE_EAST_M, (float(row["latitude"]) - start[0]) * DEGREE_NORTH_M


def descending(model):
    for name in "lat", "depth":
        model[name] = (name, model[name][1][::-1], model[name][2])
    model["depth"] = ("depth", -model["depth"][1], {"units": "meters", "positive": "up"})
    model["u"] = (model["u"][0], model["u"][1][:, ::-1], EAST)


def transposed(model):
    for name in "uv":
        model[name] = ("lon time lat depth", model[name][1].transpose(3, 0, 2, 1), model[name][2])


def packed_centimetres(model):
    packing = {"units": "cm/s", "scale_factor": -0.01, "add_offset": 5.0, "_FillValue": -32767.0}
    for name in "uv":
        raw = np.round((model[name][1] * 100 - 5) / -0.01).astype(np.int16)
        model[name] = (model[name][0], raw, model[name][2] | packing)


def to_360(model):
    model["lon"][1][:] += 360


def curvilinear(model):
    lon, lat = np.meshgrid(model["lon"][1], model["lat"][1])
    model["lon"] = ("j i", lon + 0.4 * (lat - 60), model["lon"][2])
    model["lat"] = ("j i", lat - 0.1 * (lon + 5), model["lat"][2])
    for name in "uv":
        model[name] = ("time depth j i", *model[name][1:])


def projected(model):
    """A Lambert grid in km whose axes are well off north, with geographic velocities."""
    del model["lon"], model["lat"]
    model["y"] = ("y", np.linspace(-900, 900, 11), {"units": "km", "axis": "Y"})
    model["x"] = ("x", np.linspace(-1500, -500, 21), {"units": "km", "axis": "X"})
    mapping = {
        "grid_mapping_name": "lambert_conformal_conic",
        "standard_parallel": 63.0,
        "longitude_of_central_meridian": 15.0,
        "latitude_of_projection_origin": 63.0,
    }
    model["crs"] = ("", 0.0, mapping)
    for name in "uv":
        model[name] = ("time depth y x", model[name][1], model[name][2] | {"grid_mapping": "crs"})


@pytest.mark.parametrize(
    "change", [len, descending, transposed, packed_centimetres, to_360, curvilinear, projected]
)
def test_every_layout_gives_the_same_drift(fulmar, command, change):
    change(model := regular())
    (row,) = fulmar.rows(*command(model, [(60, -5, 20)], "--hours", 2))
    assert (row["id"], row["time"], row["status"]) == ("p0", "2024-03-20T02:00:00Z", "active")
    assert moved_m(row) == pytest.approx((720, 720), abs=1)


def test_a_global_grid_has_no_seam(fulmar, command):
    model = regular()
    model["lon"] = ("lon", np.arange(21) * 360 / 21 - 180, model["lon"][2])
    rows = fulmar.rows(*command(model, [(60, 179.99, 0)], "--hours", 2))
    assert moved_m(rows[0], (60, 179.99)) == pytest.approx((1440, 720), abs=1)


@pytest.mark.parametrize("land", ["fill", "nan", "zeros", "mask"])
def test_land_strands_however_it_is_marked(fulmar, command, land):
    model = regular()
    if land == "mask":
        model["mask"] = ("lat lon", np.ones((11, 1)) * (np.arange(21) < 12), {})
    else:
        for name in "uv":
            model[name][1][..., 12:] = {"fill": -999, "nan": np.nan, "zeros": 0}[land]
            model[name][2]["missing_value"] = -999.0
    starts = [(60, -5, 0), (60, -4.5, 0), (60, -5, 300), (10, 10, 0)]
    rows = fulmar.rows(*command(model, starts, "--hours", 40))
    assert [row["status"] for row in rows] == ["stranded", "on_land", "below_seabed", "outside"]
    assert float(rows[0]["longitude"]) == pytest.approx(-4.85, abs=1e-4)


@pytest.mark.parametrize("transform", [1, 2])
@pytest.mark.parametrize("cut_out", [False, True])
def test_roms_is_unstaggered_rotated_and_levelled(fulmar, command, transform, cut_out):
    angle, h, hc, zeta = 0.7, 80.0, 20.0, 1.5
    x, y = np.meshgrid((np.arange(12) - 5) * 800.0, (np.arange(10) - 4) * 800.0)
    east, north = x * np.cos(angle) - y * np.sin(angle), x * np.sin(angle) + y * np.cos(angle)
    s = (np.arange(8) + 0.5) / 8 - 1
    stretching = -(s**2)
    if transform == 1:
        level = hc * s + (h - hc) * stretching
        z = level + zeta * (1 + level / h)
    else:
        z = zeta + (zeta + h) * (hc * s + h * stretching) / (hc + h)
    # u grows with depth and along x, and v along y, so a wrong level or half cell shows.
    sides = None if cut_out else -1
    u = 0.004 * (zeta - z)[:, None, None] + 2e-5 * (x + 400)[:, :sides]
    v = np.zeros((8, 1, 1)) + 0.05 - 2e-5 * (y + 400)[:sides]
    speed = {"units": "meter second-1"}
    model = {
        "ocean_time": ("ocean_time", [0, 48], HOURS),
        "lon_rho": ("eta_rho xi_rho", -5 + east / DEGREE_EAST_M, {}),
        "lat_rho": ("eta_rho xi_rho", 60 + north / DEGREE_NORTH_M, {}),
        "angle": ("eta_rho xi_rho", x * 0 + angle, {"units": "radians"}),
        "h": ("eta_rho xi_rho", x * 0 + h, {}),
        "mask_rho": ("eta_rho xi_rho", x * 0 + 1, {}),
        "zeta": ("ocean_time eta_rho xi_rho", [x * 0 + zeta] * 2, {}),
        "s_rho": ("s_rho", s, {"positive": "up"}),
        "s_w": ("s_w", np.linspace(-1, 0, 9), {"positive": "up"}),
        "Cs_r": ("s_rho", stretching, {}),
        "hc": ("", hc, {}),
        "Vtransform": ("", transform, {}),
        "u": ("ocean_time s_rho eta_u xi_u", [u, u], speed),
        "v": ("ocean_time s_rho eta_v xi_v", [v, v], speed),
        "w": ("ocean_time s_w eta_rho xi_rho", np.full((2, 9, 10, 12), -1e-3), speed),
    }
    (row,) = fulmar.rows(*command(model, [(60, -5, 25)], "--hours", 2))

    def flow(_, at):
        return 0.004 * at[2] + 2e-5 * at[0], 0.05 - 2e-5 * at[1], 1e-3

    x, y, depth = solve_ivp(flow, (0, 7200), (0, 0, 25), rtol=1e-9).y[:, -1]
    expected = x * np.cos(angle) - y * np.sin(angle), x * np.sin(angle) + y * np.cos(angle)
    assert moved_m(row) == pytest.approx(expected, abs=1)
    assert float(row["depth_m"]) == pytest.approx(depth, abs=0.01)


@pytest.mark.parametrize(
    ("name", "time", "start", "known"),
    [
        ("arctic20.nc", "2017-02-01T00:00Z", (60.452518, 3.261505), (0.05380, 0.16277)),
        ("Arctic20_1to5Feb_2016.nc", "2016-02-01T12:00Z", (70.03456, 8.92818), (-0.14056, 0.07178)),
    ],
)
def test_real_models_are_rotated_rightly(fulmar, command, data, name, time, start, known):
    (row,) = fulmar.rows(*command(data(f"ocean/{name}"), [(*start, 0)], "--hours=.005", time=time))
    east, north = np.radians(np.array(moved_m(row, start)) / (DEGREE_EAST_M, DEGREE_NORTH_M))
    velocity = np.array([east * np.cos(np.radians(start[0])), north]) * 6371e3 / 18
    assert velocity == pytest.approx(known, abs=0.002)


def test_three_days_in_a_real_model_agree_with_scipy(fulmar, command, data):
    path = data("ocean/Arctic20_1to5Feb_2016.nc")
    with netcdf_file(path, mmap=False, maskandscale=True) as file:
        t, z, y, x, u, v, lat, lon = (
            np.ma.filled(file.variables[name][:], 0).astype(float)
            for name in ("time", "depth", "Y", "X", "u", "v", "latitude", "longitude")
        )
    scale = (1 + np.sin(np.radians(60))) / (1 + np.sin(np.radians(lat))) / 1000
    rates = RegularGridInterpolator((t - t[0], z, y, x), np.stack([v * scale, u * scale], -1))
    end = solve_ivp(lambda s, at: rates([s, 60, *at])[0], (0, 259200), (y[25], x[30]), rtol=1e-8)
    expected = RegularGridInterpolator((y, x), np.stack([lat, lon], -1))(end.y[:, -1])[0]
    start = [(lat[25, 30], lon[25, 30], 60)]
    result = fulmar.run(*command(path, start, "--hours", 72, time="2016-02-01T12:00Z"))
    assert "disagree" in result.stderr
    found = np.array(result.stdout.splitlines()[1].split(",")[2:4], float)
    assert np.hypot(*((found - expected) * (111e3, 36e3))) < 150


def test_a_class_migrates_by_the_sun_and_so_drifts_elsewhere(fulmar, tmp_path):
    (tmp_path / "p.csv").write_text("label,lat,lon,depth_m\nCopepod,60,-5,0\negg,60,-5,0\n")
    (tmp_path / "s.csv").write_text("label,day_depth_m,night_depth_m,speed_m_s\ncopepod,40,0,0.01")
    rows = fulmar.rows(
        *("drift", "--currents", write(tmp_path / "model.nc", regular()), "--hours=24"),
        *("--start", tmp_path / "p.csv", "--swimming", tmp_path / "s.csv", "--every=4"),
    )
    copepod, egg = rows[0::2], rows[1::2]
    assert [float(row["depth_m"]) for row in copepod] == [0, 0, 40, 40, 40, 0, 0]
    assert {row["depth_m"] for row in egg} == {"0"}
    assert moved_m(copepod[-1])[0] / moved_m(egg[-1])[0] == pytest.approx(0.47, abs=0.03)


def test_a_mixing_profile_keeps_particles_above_a_thermocline(fulmar, command, tmp_path):
    (tmp_path / "k.csv").write_text("depth_m,diffusivity_m2_s\n0,0.01\n9,0.01\n10,0\n")
    options = "--hours=6", "--copies=2000", "--diffusivity-profile", tmp_path / "k.csv"
    depths = [
        float(row["depth_m"]) for row in fulmar.rows(*command(regular(), [(60, -5, 1)], *options))
    ]
    assert max(depths) < 10.1
    assert np.mean(depths) == pytest.approx(5, abs=0.2)


@pytest.mark.parametrize(
    ("variable", "attribute", "value", "message"),
    [
        ("u", "units", "furlongs", "u has unknown units 'furlongs'"),
        ("depth", "units", "dbar", "depth has unknown units 'dbar'"),
        ("time", "calendar", "360_day", "calendar '360_day'"),
        ("time", "units", "hours since 2020-01-01", "outside the time span"),
        ("u", "standard_name", "barotropic_eastward_sea_water_velocity", "holds no current"),
    ],
)
def test_a_model_that_would_need_a_guess_is_refused(
    fulmar, command, variable, attribute, value, message
):
    model = regular()
    model[variable][2][attribute] = value
    assert message in fulmar.error(*command(model, [(60, -5, 0)], "--hours", 1))


def test_bad_starts_are_explained(fulmar, command):
    assert "outside the field" in fulmar.error(*command(regular(), [(10, 10, 0)], "--hours", 1))
    assert "the end at" in fulmar.error(*command(regular(), [(60, -5, 0)], "--hours", 49))
    assert "line 2" in fulmar.error(*command(regular(), [(60, -5, -3)], "--hours", 1))


def test_a_damaged_model_gives_a_message_or_finite_places(fulmar, command):
    random = np.random.default_rng(0)
    for _ in range(int(30 * float(os.environ.get("FULMAR_FUZZ_SCALE", 1)))):
        random.choice([len, descending, curvilinear, projected])(model := regular())
        dimensions, values, attributes = model.pop(name := random.choice(list(model)))
        values = np.array(values, float)
        values[random.random(values.shape) < 0.3] = random.choice([np.nan, np.inf, -1e30, 0, 91])
        if random.random() < 0.9:
            kept = {key: value for key, value in attributes.items() if random.random() < 0.8}
            model[name] = dimensions, values, kept
        arguments = command(model, [(60, -5, 20)], "--hours=2", "--diffusivity=1")
        done = subprocess.run([fulmar.program, *arguments], capture_output=True, text=True)
        if done.returncode == 0:
            assert np.isfinite(np.array(done.stdout.splitlines()[1].split(",")[2:5], float)).all()
        else:
            assert (done.returncode, done.stderr.count("error: ")) == (1, 1), (name, done.stderr)
