"""The code and the manual are laid out as they say."""

import re

from conftest import ROOT


def test_a_folder_includes_only_from_those_above_it():
    table = (ROOT / "docs/architecture.md").read_text().partition("## Folders")[2]
    order = re.findall(r"^\| `(\w+)` \|", table, re.MULTILINE)
    assert sorted(order) == sorted(folder.name for folder in (ROOT / "src/fulmar").iterdir())
    upward = [
        f"{source.relative_to(ROOT)} includes {included}"
        for rank, folder in enumerate(order)
        for source in (ROOT / "src/fulmar" / folder).rglob("*.[ch]*")
        if not source.name.endswith("_test.cc")
        for included in re.findall(r'#include "fulmar/(\w+)/', source.read_text())
        if order.index(included) > rank
    ]
    assert upward == []


def test_every_link_in_the_manual_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("models/*.md")]
    broken = []
    for page in pages:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert len(pages) > 20 and broken == []
