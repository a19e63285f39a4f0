import pytest
from openpyxl import Workbook
from results_data import Builder

HEADER = (
    "label\tScientificName\tAphiaID\tMatch type\tLSID\tScientificName\tAphiaID_accepted\t"
    "ScientificName_accepted\tKingdom\tPhylum\tClass\tOrder\tFamily\tGenus\tSpecies\n"
)
COPEPODA = "Animalia\tArthropoda\tCopepoda"
DIATOM = "Chromista\tHeterokontophyta\tBacillariophyceae\tFragilariales\tFragilariaceae"
MATCHED = HEADER + "".join(
    f"{label}\t{label}\t{key}\t{kind}\t\t{name}\t{accepted}\t{valid}\t{lineage}\n"
    for label, key, kind, name, accepted, valid, lineage in [
        ("pennate", 2, "exact", "Ctenophora", 2, "Ctenophora", f"{DIATOM}\tCtenophora\t"),
        ("copepod", 1080, "exact", "Copepoda", 1080, "Copepoda", f"{COPEPODA}\t\t\t\t"),
        (
            *("Cetochilus_sp", 7, "exact", "Cetochilus x", 104464, "Calanus finmarchicus"),
            f"{COPEPODA}\tCalanoida\tCalanidae\tCetochilus\tx",
        ),
        ("Ctenophora", 1248, "exact", "Ctenophora", 1248, "Ctenophora", "Animalia\tCtenophora"),
        ("bubble", 5, "phonetic", "Bubalus", 5, "Bubalus", "Animalia\tChordata"),
        ("detritus", "", "", "", "", "", ""),
    ]
)


@pytest.fixture
def dataset(tmp_path):
    data = Builder(tmp_path / "net.fulmar")
    sample = data.sample("net", volume_l=10)
    counts = {"copepod": 4, "Cetochilus_sp": 2, "Ctenophora": 1, "pennate": 8, "bubble": 1}
    for label, count in {**counts, "detritus": 3}.items():
        for _ in range(count):
            data.object(sample, label)
    return data.close()


def tree(fulmar, dataset):
    return {row["name"]: row for row in fulmar.rows("taxonomy", "show", dataset)}


def counts(fulmar, dataset, *options):
    rows = fulmar.rows("table", dataset, "concentration", *options)
    return {row["label"]: int(row["count"]) for row in rows if row["label"] != "all"}


@pytest.mark.parametrize("kind", ["txt", "xlsx"])
def test_a_worms_match_builds_the_tree_and_results_follow_it(fulmar, dataset, tmp_path, kind):
    names = fulmar.rows("taxonomy", "names", dataset)
    assert {"label": "Cetochilus_sp", "ScientificName": "Cetochilus"} in names
    file = tmp_path / f"names_matched.{kind}"
    file.write_text(MATCHED)
    if kind == "xlsx":
        book = Workbook()
        for line in MATCHED.splitlines():
            book.active.append([int(x) if x.isdigit() else x or None for x in line.split("\t")])
        book.save(file)
    summary = fulmar.json("taxonomy", "match", dataset, file)
    assert (summary["matched"], summary["inexact"], summary["unmatched"]) == (4, 1, 1)
    taxa = tree(fulmar, dataset)
    assert taxa["Cetochilus_sp"]["lineage"].endswith(
        "Copepoda>Calanoida>Calanidae>Calanus>Calanus finmarchicus>Cetochilus_sp"
    )
    assert (taxa["Cetochilus_sp"]["aphia_id"], taxa["bubble"]["aphia_id"]) == ("104464", "")
    assert (taxa["Copepoda"]["rank"], taxa["Copepoda"]["objects_at_or_below"]) == ("class", "6")
    assert taxa["Ctenophora"]["lineage"] == "Animalia>Ctenophora"
    assert taxa["pennate"]["parent"] == "Ctenophora (genus)"
    by_kingdom = counts(fulmar, dataset, "--level", "kingdom")
    assert by_kingdom == {"Animalia": 7, "Chromista": 8, "bubble": 1, "detritus": 3}
    assert fulmar.json("taxonomy", "match", dataset, file)["changes"] == 0


def test_a_loaded_table_may_use_any_letter_case(fulmar, dataset, tmp_path):
    before = set(tree(fulmar, dataset))
    (tmp_path / "tree.csv").write_text(
        "name,parent\nBUBBLE,Dead\ndetritus,Detritus\nDetritus,DEAD\n"
    )
    fulmar.run("taxonomy", "load", dataset, tmp_path / "tree.csv")
    taxa = tree(fulmar, dataset)
    assert set(taxa) - before == {"Dead", "Detritus"}
    assert taxa["bubble"]["lineage"] == "Dead>bubble"
    assert taxa["detritus"]["lineage"] == "Dead>Detritus>detritus"


def test_renaming_and_merging_keep_old_names_and_can_be_undone(fulmar, dataset):
    fulmar.run("taxonomy", "rename", dataset, "bubble", "gas", "--person", "A. Person")
    fulmar.run("taxonomy", "merge", dataset, "gas", "detritus", "--into", "not living")
    assert counts(fulmar, dataset, "--label", "bubble") == {"not living": 4}
    assert tree(fulmar, dataset)["not living"]["former_names"] == "bubble | detritus | gas"
    fulmar.run("taxonomy", "unmerge", dataset, "gas")
    now = counts(fulmar, dataset)
    assert (now["gas"], now["not living"]) == (1, 3)
    fulmar.run("taxonomy", "rename", dataset, "gas", "bubble")
    assert counts(fulmar, dataset)["bubble"] == 1
    history = fulmar.rows("taxonomy", "history", dataset)
    first = [history[0][key] for key in ("person", "action", "from", "to")]
    assert first == ["A. Person", "rename", "bubble", "gas"]
    assert [row["action"] for row in history[1:]] == ["add", "merge", "merge", "unmerge", "rename"]


def test_a_parent_merged_into_its_child_leaves_a_tree(fulmar, dataset):
    fulmar.run("taxonomy", "set", dataset, "copepod", "--parent", "animal")
    for child in ("Cetochilus_sp", "pennate"):
        fulmar.run("taxonomy", "set", dataset, child, "--parent", "copepod")
    fulmar.run("taxonomy", "merge", dataset, "copepod", "--into", "Cetochilus_sp")
    assert tree(fulmar, dataset)["pennate"]["lineage"] == "animal>Cetochilus_sp>pennate"


def test_the_shown_tree_loads_into_another_dataset(fulmar, dataset, tmp_path):
    settings = ["--parent", "=SUM(A1)", "--rank", "Class", "--aphia-id", "1080", "--id", "gbif=203"]
    fulmar.run("taxonomy", "set", dataset, "copepod", *settings)
    file = tmp_path / "tree.csv"
    file.write_text(fulmar.run("taxonomy", "show", dataset).stdout)
    assert "'=SUM(A1)" in file.read_text()
    other = Builder(tmp_path / "other.fulmar").close()
    fulmar.run("taxonomy", "load", other, file)
    rows = {row["name"]: row for row in fulmar.json("taxonomy", "show", other)["rows"]}
    loaded = [rows["copepod"][key] for key in ("parent", "rank", "aphia_id", "other_ids")]
    assert loaded == ["=SUM(A1)", "class", 1080, "gbif=203"]


def test_a_change_that_would_break_the_tree_changes_nothing(fulmar, dataset, tmp_path):
    before = tree(fulmar, dataset)
    file = tmp_path / "loop.csv"
    file.write_text("name;parent\ncopepod;animal\nanimal;copepod\n")
    assert "loop.csv: line 3" in fulmar.error("taxonomy", "load", dataset, file)
    assert "merge" in fulmar.error("taxonomy", "rename", dataset, "bubble", "detritus")
    assert "no taxon" in fulmar.error("taxonomy", "merge", dataset, "bubble", "x", "--into", "y")
    file.write_text(MATCHED + MATCHED.splitlines()[2].replace("1080", "9") + "\n")
    assert "line 8: copepod has another AphiaID" in fulmar.error("taxonomy", "match", dataset, file)
    assert tree(fulmar, dataset) == before
