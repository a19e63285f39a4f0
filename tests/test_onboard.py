"""`onboard` and `shore`, against a scripted autopilot and against `simulate vehicle`."""

import contextlib
import json
import resource
import signal
import sqlite3
import subprocess

import numpy as np
import pytest
from autopilot import HOME, PLAN_CONTROL, TIMED_OUT, wait_for


def test_steers_only_when_told_and_gives_way_for_good(mission):
    mission.start("--shore-key", mission.key)
    assert not mission.steers()
    assert "applied" in mission.answer_to(mission.command("start"))
    mission.await_steering()

    mission.autopilot.navigates = False
    assert not mission.steers()
    mission.autopilot.navigates = True
    mission.await_steering()

    delayed_start = mission.command("start")
    mission.autopilot.abort()
    assert not mission.steers()
    assert "predates an abort" in mission.answer_to(delayed_start)
    wait_for(lambda: "`Transports+ = GroundVelocity`" in mission.events())
    mission.kill()
    mission.start("--control", "auto")
    assert not mission.steers()
    assert mission.stop()["control"] == "yielded"


def test_a_late_or_replayed_command_changes_nothing_even_after_a_kill(mission):
    mission.start("--shore-key", mission.key, "--control", "auto")
    mission.await_steering()
    go = mission.command("goto", f"{HOME[0] + 0.003},{HOME[1]}")
    home = mission.command("home")
    assert "applied" in mission.answer_to(home)
    mission.kill()
    mission.start("--shore-key", mission.key)
    assert "superseded" in mission.answer_to(go)
    assert "applied" in mission.answer_to(home)
    assert "outside the area" in mission.answer_to(mission.command("goto", "-33.9,18.4"))
    assert "lacks class" in mission.answer_to(mission.command("weights", "all=1", "kraken=2"))
    mission.await_steering()
    assert mission.stop()["phase"] == "return"
    assert mission.events().count("obeyed") == 1

    mission.start()
    mission.autopilot.deliver(mission.command("stop"))
    wait_for(lambda: "without a key no command" in mission.events())
    assert mission.stop()["control"] == "steering"


def test_resumes_after_kills_with_every_frame_once(mission, fulmar):
    for dive in range(1, 4):
        mission.start("--control", "auto", "--queue", 1000)
        mission.await_steering()
        mission.photograph(6)
        mission.await_frames(10 * dive - 4)
        mission.photograph(2)
        mission.kill()
        mission.photograph(2)
        mission.autopilot.end_plan(TIMED_OUT)
    mission.start("--queue", 1000)
    mission.photograph(5)
    mission.await_frames(35)
    mapped_l = mission.stop()["mapped_volume_l"]
    assert mission.autopilot.count(PLAN_CONTROL) >= 3
    names = [name for (name,) in mission.query("SELECT name FROM frames ORDER BY name")]
    assert names == sorted(file.name for file in mission.frames.iterdir())
    [(placed_l,)] = mission.query("SELECT sum(volume_l * weight) FROM frames WHERE depth_m > 0")
    assert mapped_l == pytest.approx(placed_l)
    replay = fulmar.json("onboard", "--replay", mission.dataset)
    assert replay["decisions"] >= 6
    assert (replay["differences"], replay["gaps"], replay["volume_l"]) == (0, 0, mapped_l)


def test_steps_of_either_clock_cost_no_frame_and_no_depth(mission):
    mission.start("--queue", 1000)
    steps = [(0, 0), (3600, 0), (3600, 3600), (0, 0), (0, -3600), (-3600, -3600)]
    for index, (autopilot_error, camera_error) in enumerate(steps):
        mission.autopilot.depth, mission.autopilot.clock_error = 5 + index, autopilot_error
        mission.autopilot.linger(2)
        mission.photograph(5, camera_error)
        mission.await_frames(5 * index + 5)
        mission.autopilot.linger(1)
    mission.stop()
    frames = mission.query("SELECT status, depth_m, time FROM frames ORDER BY position")
    assert [frame[:2] for frame in frames] == [("ok", 5 + index // 5) for index in range(30)]
    assert frames[-1][2] - frames[0][2] < 1800
    for clock in "autopilot", "camera":
        assert mission.events().count(f"the {clock}'s clock stepped by -3") == 2


def test_reads_no_half_written_frame_and_weights_those_it_keeps(mission):
    data = mission.picture()
    with mission.frame_path().open("wb", buffering=0) as slow:
        slow.write(data[:9000])
        mission.start("--queue", 1)
        mission.autopilot.linger(4)
        slow.write(data[9000:])
    pictures = [mission.picture() for _ in range(40)]
    mission.service.send_signal(signal.SIGSTOP)  # So that they all come at once.
    for picture in pictures:
        mission.frame_path().write_bytes(picture)
    mission.service.send_signal(signal.SIGCONT)
    for _ in range(5):
        mission.photograph(1, pause=0.5)
    mission.frame_path().write_bytes(data[:9000])
    mission.await_frames(47)
    mission.stop()
    by_status = mission.query("SELECT status, count(*), sum(weight) FROM frames GROUP BY 1")
    assert [row[0] for row in by_status] == ["damaged", "ok", "shed"]
    assert by_status[0][1] == 1
    assert by_status[0][2] + by_status[1][2] == 47
    assert mission.query("SELECT status FROM frames ORDER BY position DESC")[0] == ("damaged",)


def test_a_full_disk_costs_raw_frames_then_crops_then_records_and_never_the_mission(mission):
    flags = "--control", "auto", "--disk-budget", 0.01, "--queue", 99
    mission.start(*flags, "--shore-key", mission.key)
    mission.await_steering()
    mission.query("CREATE TABLE ballast (bytes)")
    mission.photograph(6, pause=0.3)
    mission.await_frames(6)
    losses = ["raw frames are being thinned", "crops are no longer", "records are no longer"]
    for megabytes, loss in zip([8.1, 9.3, 9.9], losses, strict=True):
        assert loss not in mission.events()
        [(pages,)] = mission.query("PRAGMA page_count")
        mission.query(
            f"INSERT INTO ballast VALUES (zeroblob({megabytes * 1e6 - 4096 * pages:.0f}))"
        )
        wait_for(lambda loss=loss: loss in mission.events())
        mission.photograph(3, pause=0.3)
        wait_for(lambda: not any(mission.frames.iterdir()))
    assert "applied" in mission.answer_to(mission.command("home"))
    mission.await_steering()
    mission.kill()
    assert (
        0 < len(mission.query("SELECT 1 FROM crops")) < len(mission.query("SELECT 1 FROM objects"))
    )

    def refuse_writes():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    mission.query("PRAGMA wal_checkpoint(TRUNCATE)")
    mission.start(preexec_fn=refuse_writes)
    mission.photograph(6)
    mission.await_steering()
    assert mission.stop()["phase"] == "return"
    assert "records are being lost" in mission.messages

    mission.start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024)))
    mission.await_steering()
    assert mission.stop()["phase"] == "return"
    assert mission.query("PRAGMA integrity_check") == [("ok",)]


def test_check_names_what_is_wrong(mission, fulmar):
    def check(*flags):
        command = [
            fulmar.program,
            "onboard",
            "--config",
            mission.config,
            "--check",
            "--json",
            *flags,
        ]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as test:
            wait_for(lambda: mission.photograph(1, pause=0.2) or test.poll() is not None)
            report = json.load(test.stdout)
        assert test.returncode == (0 if report["ready"] else 1)
        return report, {row["check"] for row in report["rows"] if row["result"] == "fail"}

    report, failed = check("--control", "auto", "--hours", "0.5")
    assert not failed
    assert 0 < report["raw_frame_hours"] < report["record_hours"]
    assert "Transports+ = WaterVelocity" in str(report)
    mission.autopilot.clock_error = 3600
    assert check("--disk-budget", "0.001")[1] == {"clock", "shore", "disk"}
    assert not mission.autopilot.heard
    assert not mission.dataset.exists()


def test_a_genicam_camera(mission, fulmar):
    if not fulmar.program.with_name("libfulmar-genicam.so").exists():
        pytest.skip("built without Aravis")
    mission.start("--camera", "Fake_1", "--camera-feature", "Width=320 Height=240")
    mission.await_frames(8)
    mission.stop()
    sizes = mission.query("SELECT DISTINCT width_px, height_px FROM frames WHERE status != 'shed'")
    assert sizes == [(320, 240)]
    assert np.load(min(mission.frames.iterdir())).shape[:2] == (240, 320)


@contextlib.contextmanager
def dry_run(fulmar, folder, *flags):
    def start(*arguments):
        command = [fulmar.program, *map(str, arguments)]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    with start("simulate", "vehicle", "--port", 0, "--out", folder, "--json", *flags) as vehicle:
        port = vehicle.stderr.readline().rpartition(":")[2].strip()
        config = folder / "onboard.toml"
        with start("onboard", "--config", config, "--acoustic-interval", 2, "--json") as service:
            try:
                yield port, service
            finally:
                service.terminate()
                vehicle.terminate()
                service.communicate()
                vehicle.communicate()


def test_a_whole_dry_run_and_its_log(fulmar, tmp_path):
    folder = tmp_path / "run"
    with dry_run(fulmar, folder, "--hours", 0.3, "--speed", 100, "--fps", 0.1) as (_, service):
        facts = json.loads(service.communicate()[0])
    assert facts["control"] == facts["phase"] == "finished"
    replay = fulmar.json("onboard", "--replay", folder / "mission.fulmar")
    assert replay["differences"] == 0
    assert max(row["depth_m"] or 0 for row in replay["rows"]) > 20

    layers = fulmar.rows("currents", folder / "Data.lsf")
    assert sum(int(layer["samples"]) for layer in layers) > 300
    for axis in "east_m_s", "north_m_s":
        assert float(layers[0][axis]) == pytest.approx(facts[f"current_{axis}"], abs=0.03)

    ashore = tmp_path / "ashore.fulmar"
    fulmar.run(
        "process",
        folder / "frames",
        "--nav",
        folder / "Data.lsf",
        "--model",
        "none",
        "--out",
        ashore,
    )
    depths = {row["frame"]: row["depth_m"] for row in fulmar.rows("table", ashore, "frames")}
    aboard = [
        row for row in fulmar.rows("table", folder / "mission.fulmar", "frames") if row["depth_m"]
    ]
    assert len(aboard) > 30
    for row in aboard:
        assert float(row["depth_m"]) == pytest.approx(float(depths[row["frame"]]), abs=0.7)


def test_commands_get_through_a_lossy_link(fulmar, tmp_path):
    with dry_run(fulmar, tmp_path, "--loss", 0.3, "--fps", 0.1) as (port, _):
        link = "--port", port, "--key", tmp_path / "shore.key"
        [first, *counts] = fulmar.rows("shore", "listen", *link, "--count", 1)
        assert (first["item"], counts[0]["label"]) == ("vehicle", "copepod")
        for words in ["weights", "Diatom_Chain=2", "copepod"], ["explore"], ["area", "all"]:
            sent = fulmar.json("shore", *words, *link, "--retry", 0.5)
            assert (sent["verdict"], sent["size_bytes"] <= 50) == ("applied", True)
        fulmar.run("shore", "key", "--out", tmp_path / "other.key")
        other = "--port", port, "--key", tmp_path / "other.key", "--lifetime", 0.1, "--retry", 1
        assert "no acknowledgement" in fulmar.error("shore", "home", *other)
    with contextlib.closing(sqlite3.connect(tmp_path / "mission.fulmar")) as dataset:
        obeyed = dataset.execute("SELECT message FROM events WHERE kind = 'command'").fetchall()
    orders = [message.partition(": ")[2] for (message,) in obeyed]
    assert orders == ["weights diatom_chain=1 copepod=0.5", "explore 1", "area"]
