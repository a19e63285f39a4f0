"""The `onboard` service in a folder of its own, beside a scripted autopilot."""

import contextlib
import io
import json
import sqlite3
import subprocess
import time
from datetime import UTC, datetime

import numpy as np
from autopilot import PLAN_CONTROL, REFERENCE, Autopilot, wait_for
from PIL import Image

AREA = [63.43, 10.34, 63.43, 10.38, 63.45, 10.38, 63.45, 10.34]


class Mission:
    """A folder with a config, and the service that runs from it."""

    def __init__(self, fulmar, folder):
        self.fulmar, self.folder = fulmar, folder
        self.autopilot = Autopilot()
        self.dataset, self.frames = folder / "dive.fulmar", folder / "frames"
        self.key, self.config = folder / "shore.key", folder / "onboard.toml"
        self.frames.mkdir()
        fulmar.run("shore", "key", "--out", self.key)
        self.config.write_text(
            f'out = "dive.fulmar"\nframes = "frames"\nport = {self.autopilot.port}\n'
            'model = "none"\n'
            f"pixel_size = 27.5\npath_length = 300\ndisk_reserve = 0.01\narea = {AREA}\n"
        )
        self.random = np.random.default_rng(1)
        self.service, self.commands = None, 0

    def start(self, *flags, **options):
        command = [self.fulmar.program, "onboard", "--config", self.config, "--json", *flags]
        self.service = subprocess.Popen(
            list(map(str, command)),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )
        wait_for(lambda: "connected" in self.service.stderr.readline() or self.service.poll())
        assert self.service.poll() is None

    def stop(self):
        self.service.terminate()
        facts, self.messages = self.service.communicate()
        assert self.service.returncode == 0, self.messages
        return json.loads(facts)

    def kill(self):
        self.service.kill()
        self.service.communicate()

    def query(self, sql):
        with contextlib.closing(sqlite3.connect(self.dataset, 60, isolation_level=None)) as dataset:
            return dataset.execute(sql).fetchall()

    def events(self):
        return "\n".join(message for (message,) in self.query("SELECT message FROM events"))

    def picture(self, discs=3, radius=5):
        pixels = self.random.normal(200, 2, (192, 256))
        y, x = np.mgrid[:192, :256]
        for index in range(discs):
            centre = 30 + 64 * index + self.random.integers(20), self.random.integers(30, 160)
            pixels[np.hypot(x - centre[0], y - centre[1]) < radius] -= 140
        data = io.BytesIO()
        Image.fromarray(pixels.astype(np.uint8)).save(data, "BMP")
        return data.getvalue()

    def frame_path(self, clock_error=0):
        stamp = datetime.fromtimestamp(time.time() + clock_error, UTC)
        return self.frames / f"D{stamp:%Y%m%dT%H%M%S.%f}.bmp"

    def photograph(self, count, clock_error=0, pause=0.05, **looks):
        for _ in range(count):
            data = self.picture(**looks)
            self.frame_path(clock_error).write_bytes(data)
            time.sleep(pause)

    def await_frames(self, count):
        wait_for(lambda: self.query("SELECT count(*) FROM frames")[0][0] >= count)

    def command(self, *words):
        self.commands += 1
        file = self.folder / f"{self.commands}.sbd"
        self.fulmar.run("shore", *words, "--key", self.key, "--out", file)
        return file.read_bytes()

    def answer_to(self, command):
        def answers():
            return [data for data in self.autopilot.transmissions() if data[0] == 0xF2]

        before = len(answers())
        self.autopilot.deliver(command)
        (self.folder / "answer.sbd").write_bytes(wait_for(lambda: answers()[before:])[0])
        arguments = "--key", self.key, "--model", "none"
        return self.fulmar.rows("shore", "read", self.folder / "answer.sbd", *arguments)[0]["note"]

    def steers(self):
        self.autopilot.linger(2)  # What was under way arrives.
        before = self.autopilot.count(REFERENCE) + self.autopilot.count(PLAN_CONTROL)
        self.autopilot.linger(3)
        return self.autopilot.count(REFERENCE) + self.autopilot.count(PLAN_CONTROL) > before

    def await_steering(self):
        before = self.autopilot.count(REFERENCE)
        wait_for(lambda: self.autopilot.count(REFERENCE) > before + 1)
