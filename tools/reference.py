"""Writes docs/reference.md from the settings' declarations. Needs `./run build python`."""

import collections
import importlib
import json
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs/reference.md"
Setting = dict[str, Any]

HEAD = """# Reference

<!-- Written by tools/reference.py. Change a setting where it is declared, not here. -->

Every command and setting. `fulmar COMMAND --help` prints the same for one command.

- `--pixel-size` is `pixel_size` in a TOML file, in JSON and in [Python](python.md).
- A list is given by repeating its flag; a list of numbers may also have commas.
- A switch that is on by default is turned off with `--no-NAME`.
- Every command takes `--json`; see [the command line](architecture.md#the-command-line).
- A setting that several commands share is listed under one of them, and the others link there.
"""
# A shared setting is listed under the first of these that has it, or else the first by name.
MAIN_COMMANDS = ["process", "train", "table", "predict", "evaluate", "plan", "map", "shore listen"]


def table(columns: list[str], rows: list[list[str]]) -> str:
    def line(cells: list[str]) -> str:
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n"

    return line(columns) + "|---" * len(columns) + "|\n" + "".join(map(line, rows))


def plain(text: str) -> str:
    """Keeps Markdown from reading help as emphasis or as a tag."""
    return text.replace("*", "\\*").replace("<", "&lt;")


def shown(value: object) -> str:
    if isinstance(value, list):
        return ",".join(map(shown, value))
    if isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def typed_name(setting: Setting) -> str:
    return str(setting["name"].upper() if setting["positional"] else "--" + setting["name"])


def row(setting: Setting) -> list[str]:
    takes = "switch" if setting["type"] == "flag" else setting["type"]
    if "choices" in setting:
        takes = ", ".join(f"`{word}`" for word in setting["choices"])
    if setting["list"]:
        takes += " list"
    if "range" in setting:
        takes += ", {:g} to {:g}".format(*setting["range"])
    if "unit" in setting:
        takes += f" ({setting['unit']})"
    default = "required" if setting["required"] else plain(shown(setting.get("default", "")))
    return [f"`{typed_name(setting)}`", takes, default, plain(setting["help"])]


def link(command: str) -> str:
    return f"[`{command}`](#{command.replace(' ', '-')})"


def homes_of(jobs: dict[str, Any]) -> dict[str, str]:
    """For each declaration, as JSON, the command under which it is listed."""
    homes: dict[str, str] = {}
    for command in [*MAIN_COMMANDS, *jobs]:
        for setting in jobs[command]["settings"]:
            homes.setdefault(json.dumps(setting), command)
    return homes


def section(command: str, job: dict[str, Any], homes: dict[str, str]) -> str:
    usage = ["fulmar", command]
    by_home = collections.defaultdict(list)
    for setting in sorted(job["settings"], key=lambda s: (not s["positional"], not s["required"])):
        by_home[command if setting["required"] else homes[json.dumps(setting)]].append(setting)
        if setting["required"]:
            ending = "..." * setting["list"] if setting["positional"] else " VALUE"
            usage.append(typed_name(setting) + ending)
    text = f"\n## {command}\n\n`{' '.join(usage)}`: {job['summary']}.\n"
    if own := by_home.pop(command, None):
        text += "\n" + table(["Setting", "Takes", "Default", "Meaning"], list(map(row, own)))
    for home, shared in by_home.items():
        text += f"\nAs for {link(home)}: {', '.join(f'`{typed_name(s)}`' for s in shared)}.\n"
    return text


def page(jobs: dict[str, Any]) -> str:
    homes = homes_of(jobs)
    index = table(["Command", "Does"], [[link(name), job["summary"]] for name, job in jobs.items()])
    return f"{HEAD}\n{index}" + "".join(section(name, job, homes) for name, job in jobs.items())


def declared_jobs() -> dict[str, Any]:
    sys.path.insert(0, str(ROOT / "build/release/python"))
    jobs: dict[str, Any] = json.loads(importlib.import_module("fulmar._core").describe_jobs())
    return jobs


if __name__ == "__main__":
    PAGE.write_text(page(declared_jobs()), "utf-8")
