"""Starts `fulmar serve` for the benchmarks, and calls its API."""

import json
import subprocess
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from program import FULMAR

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass
class Served:
    link: str
    pid: int
    dataset: Path

    def call(self, route: str, body: object = None) -> bytes:
        origin, token = self.link.split("/?token=")
        address = f"{origin}/api/{route}{'&' if '?' in route else '?'}"
        request = urllib.request.Request(
            f"{address}dataset={self.dataset.name}&token={token}",
            None if body is None else json.dumps(body).encode(),
            {"Content-Type": "application/json"},
        )
        with DIRECT.open(request) as answer:
            return bytes(answer.read())


@contextmanager
def serving(dataset: Path) -> Iterator[Served]:
    command: list[str | Path] = [FULMAR, "serve", dataset, "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        assert server.stdout
        try:
            yield Served(server.stdout.readline().strip(), server.pid, dataset)
        finally:
            server.terminate()
