"""docs/reference.md says what the program declares."""

import re
import runpy

from conftest import ROOT

TOOL = runpy.run_path(str(ROOT / "tools/reference.py"))
PAGE = TOOL["PAGE"].read_text("utf-8")


def test_the_reference_is_up_to_date():
    is_current = TOOL["page"](TOOL["declared_jobs"]()) == PAGE
    assert is_current, "docs/reference.md is stale: ./run build python && python tools/reference.py"


def test_each_flag_of_the_help_is_in_its_section_or_where_that_links(fulmar):
    parts = re.findall(r"^## (.*)\n((?:(?!#).*\n)*)", PAGE, re.MULTILINE)
    sections = {heading.replace(" ", "-"): text for heading, text in parts}
    for command in ("process", "cross-validate", "simulate mission"):
        own = sections[command.replace(" ", "-")]
        reached = own + "".join(sections[anchor] for anchor in re.findall(r"\(#(.*?)\)", own))
        usage = fulmar.run(*command.split(), "--help").stdout
        flags = set(re.findall(r"^ {1,12}(--[\w-]+)", usage, re.MULTILINE)) - {"--json"}
        assert len(flags) > 20
        assert {flag for flag in flags if f"| `{flag}` |" not in reached} == set()
