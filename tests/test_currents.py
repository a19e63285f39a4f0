import struct
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

START = datetime(2024, 5, 1, 8, tzinfo=UTC)
NO_VALUE = -32768


def ensemble(second, heading, depth, water, bottom):
    """Ship axes, four cells of 2 m. Velocities are starboard and forward in m/s."""
    time = START + timedelta(seconds=second)
    fixed, variable, track = bytearray(59), bytearray(46), bytearray(81)
    struct.pack_into("<H2xBBHH", fixed, 4, 0x024B, 4, 4, 1, 200)
    fixed[25] = 0x10
    struct.pack_into("<H", fixed, 32, 200)
    clock = (time.year - 2000, time.month, time.day, time.hour, time.minute, time.second)
    struct.pack_into("<HH6B", variable, 0, 0x80, 0, *clock)
    struct.pack_into("<HH", variable, 16, round(depth * 10), round(heading * 100))

    def velocity(pair):
        values = [NO_VALUE] * 4 if pair is None else [round(1000 * x) for x in (*pair, 0, 0)]
        return struct.pack("<4h", *values)

    track[:2], track[24:32] = b"\0\6", velocity(bottom)
    blocks = [fixed, variable, b"\0\1" + b"".join(map(velocity, water)), track]
    offsets = np.cumsum([14] + [len(block) for block in blocks])
    body = struct.pack("<2sHBB4H", b"\x7f\x7f", offsets[-1], 0, 4, *offsets[:4]) + b"".join(blocks)
    return body + struct.pack("<H", sum(body) % 65536)


def survey(folder, current, lock=True, seconds=range(0, 7201, 4)):
    """Circles at 1.5 m/s and 5 m, with a fix every 20 minutes."""
    random = np.random.default_rng(1)
    place, log, fixes = np.zeros(2), b"", ["time,latitude,longitude"]
    for second in seconds:
        angle = second / 400 % (2 * np.pi)
        to_ship = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        ground = 1.5 * to_ship[1] + current(10, second)
        water = [
            to_ship @ (current(depth, second) - ground) + random.normal(0, 0.03, 2)
            for depth in (7, 9, 11, 13)
        ]
        log += ensemble(second, np.degrees(angle), 5, water, to_ship @ -ground if lock else None)
        if second % 1200 == 0:
            time = (START + timedelta(seconds=second)).isoformat()
            fixes.append(f"{time},{place[1] / 110574},{10 + place[0] / 111319}")
        place += 4 * ground
    (folder / "dvl.pd0").write_bytes(log)
    (folder / "fixes.csv").write_text("\n".join(fixes))
    return folder / "dvl.pd0"


def column(rows, name):
    return np.array([float(row[name]) for row in rows])


def test_the_real_file_gives_the_known_current(fulmar, data):
    result = fulmar.json("currents", data("ocean/adcp.adc"))
    assert (result["ensembles"], result["bad_checksums"]) == (4132, 0)
    rows = result["rows"]
    for name, known in ("east_m_s", 0.017), ("north_m_s", 0.10):
        mean = np.average(column(rows, name), weights=column(rows, "samples"))
        assert mean == pytest.approx(known, abs=0.02)


def test_shear_is_found_within_its_uncertainty(fulmar, tmp_path):
    rows = fulmar.rows("currents", survey(tmp_path, lambda depth, _: np.array([depth / 100, -0.2])))
    assert list(column(rows, "depth_m")) == [7, 9, 11, 13]
    assert column(rows, "east_m_s") == pytest.approx([0.07, 0.09, 0.11, 0.13], abs=0.003)
    assert column(rows, "north_m_s") == pytest.approx([-0.2] * 4, abs=0.003)
    assert all(column(rows, "sd_m_s") < 0.01)


def test_a_gap_is_filled_from_both_sides_and_a_forecast_is_less_sure(fulmar, tmp_path):
    def tide(_, second):
        return np.array([0.15 * np.sin(second / 7116), 0])

    log = survey(tmp_path, tide, seconds=[*range(0, 3600, 4), *range(14400, 18000, 4)])
    gap, ahead = (
        fulmar.rows("currents", log, "--at", f"2024-05-01T{clock}Z")[4]
        for clock in ("10:30", "20:00")
    )
    assert float(gap["east_m_s"]) == pytest.approx(tide(0, 9000)[0], abs=0.03)
    assert float(ahead["sd_m_s"]) > 1.1 * float(gap["sd_m_s"])
    assert "unknown" in fulmar.error("currents", log, "--at", "2024-06-01")


def test_without_bottom_lock_it_takes_fixes_or_says_unknown(fulmar, tmp_path):
    log = survey(tmp_path, lambda *_: np.array([0.12, -0.07]), lock=False)
    assert "current is unknown: there is no bottom lock" in fulmar.error("currents", log)
    result = fulmar.json("currents", log, "--nav", tmp_path / "fixes.csv")
    assert result["method"] == "surface fixes"
    layer = result["rows"][4]
    assert (layer["east_m_s"], layer["north_m_s"]) == pytest.approx((0.12, -0.07), abs=0.015)


@pytest.mark.parametrize("placed", [False, True])
def test_particles_drift_in_a_log_and_spread_by_its_uncertainty(fulmar, tmp_path, placed):
    log = survey(tmp_path, lambda *_: np.array([0.2, 0]))
    start = tmp_path / "start.csv"
    start.write_text("latitude,longitude,depth_m\n0,10,10\n")
    nav = ("--nav", tmp_path / "fixes.csv") if placed else ()
    rows = fulmar.rows(
        "drift", "--currents", log, "--start", start, "--hours=1", "--copies=500", *nav
    )
    east_m = (column(rows, "longitude") - 10) * 111319
    assert rows[0]["time"] == "2024-05-01T11:00:00Z"
    assert east_m.mean() == pytest.approx(720, abs=60)
    assert 30 < east_m.std() < 200


def test_damage_is_reported(fulmar, data, tmp_path):
    damaged = bytearray(data("ocean/adcp.adc").read_bytes()[:-100])
    damaged[432 * 900 + 200] ^= 0xFF
    (tmp_path / "a.adc").write_bytes(damaged)
    assert "1 with a bad checksum, 1 cut off" in fulmar.run("currents", tmp_path / "a.adc").stderr
    (tmp_path / "b.adc").write_text("depth,speed\n")
    assert "b.adc: it holds no sound PD0" in fulmar.error("currents", tmp_path / "b.adc")
