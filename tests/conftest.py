import csv
import io
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from onboard_mission import Mission
from playwright.sync_api import expect, sync_playwright
from workbench import Server

ROOT = Path(__file__).resolve().parent.parent


class Fulmar:
    """The built program, run as a user runs it."""

    program = Path(os.environ.get("FULMAR_PROGRAM", ROOT / "build/release/bin/fulmar"))

    def run(self, *arguments, status=0, **options):
        command = [self.program, *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        assert result.returncode == status, result.stderr
        return result

    def rows(self, *arguments, **options):
        return list(csv.DictReader(io.StringIO(self.run(*arguments, **options).stdout)))

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def error(self, *arguments, status=1):
        return self.run(*arguments, status=status).stderr


@pytest.fixture(scope="session")
def fulmar():
    return Fulmar()


@pytest.fixture(scope="session")
def data():
    """Finds real data by its path under the unpacked archives."""

    def find(relative):
        path = Path(os.environ.get("FULMAR_DATA", ROOT / "build/data")) / relative
        if not path.exists():
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no real data at {path}")
        return path

    return find


@pytest.fixture
def mission(fulmar, tmp_path):
    made = Mission(fulmar, tmp_path)
    yield made
    made.autopilot.closed = True
    if made.service and made.service.poll() is None:
        made.kill()


@pytest.fixture(scope="session")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    """A tab in Chromium. The test fails if the page reports an error or reaches for a network."""
    problems = []
    tab = browser.new_page(viewport={"width": 1366, "height": 800})
    tab.on("pageerror", problems.append)
    tab.on("console", lambda message: problems.append(message.text))
    tab.on("request", lambda call: call.url.startswith("http") and problems.append(call.url))
    yield tab
    tab.close()
    assert not problems


@pytest.fixture
def serve(request):
    """Starts `fulmar serve` on a dataset or folder, with any further flags."""
    expect.set_options(timeout=120_000)
    servers = []

    def start(served, *flags):
        servers.append(
            Server(Fulmar.program, served, flags, lambda: request.getfixturevalue("browser"))
        )
        return servers[-1]

    yield start
    for server in servers:
        server.stop()
    assert not [problem for server in servers for problem in server.problems]
