"""`cmake --install`: the program, its completion, and the library for other people's C++."""

import re
import subprocess

import pytest
from conftest import ROOT


def run(*command, **options):
    result = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", ROOT / "build/release", "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def test_the_installed_program_uses_only_its_own_parts(prefix, tmp_path):
    program = prefix / "bin/fulmar"
    assert str(ROOT) not in run("ldd", program.resolve())
    run(program, "simulate", "frames", "--out", tmp_path / "frames", "--frames", 5, "--width", 400)
    run(program, "process", tmp_path / "frames", "--out", tmp_path / "dive.fulmar")
    run(program, "export", tmp_path / "dive.fulmar", "--format", "parquet", "--out", tmp_path / "a")
    assert (prefix / "lib/fulmar/fulmar-train").exists()


def test_no_library_is_looked_for_in_the_current_folder(prefix):
    built = [*ROOT.glob("build/release/bin/*fulmar*"), *ROOT.glob("build/release/python/*/*.so")]
    for file in [*built, *prefix.glob("lib/fulmar/*")]:
        (path,) = re.findall(r"Library r(?:un)?path: \[(.*)\]", run("readelf", "-d", file))
        assert all(entry.startswith(("/", "$ORIGIN")) for entry in path.split(":")), file


def test_it_starts_where_a_killed_process_of_the_same_id_left_openmp_an_empty_file(fulmar):
    plant = ': > /dev/shm/__KMP_REGISTERED_LIB_$$_$UID; exec "$0" --version'
    assert run("bash", "-c", plant, fulmar.program).startswith("fulmar ")


def test_the_cpp_example_builds_with_find_package(prefix, fulmar, tmp_path):
    build = tmp_path / "build"
    run(
        "cmake",
        "-S",
        ROOT / "examples/cpp",
        "-B",
        build,
        "-GNinja",
        f"-DCMAKE_PREFIX_PATH={prefix}",
        "-DCMAKE_CXX_COMPILER=g++",
    )
    run("cmake", "--build", build)
    fulmar.run("simulate", "frames", "--out", tmp_path / "frames", "--frames", 5, "--width", 400)
    printed = run(build / "count_labels", tmp_path / "frames", tmp_path / "dive.fulmar")
    objects = fulmar.rows("table", tmp_path / "dive.fulmar", "objects")
    assert sum(int(line.split(": ")[1]) for line in printed.splitlines()) == len(objects) > 0


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("mer", "merge"),
        ("simulate fr", "frames"),
        ("process frames --pixel", "--pixel-size"),
        ("export a.fulmar --format eco", "ecotaxa"),
        ("process fra", ""),
    ],
)
def test_bash_completes(prefix, typed, expected):
    script = f"""PATH={prefix}/bin:$PATH; . {prefix}/share/bash-completion/completions/fulmar
        COMP_WORDS=(fulmar {typed}); COMP_CWORD={len(typed.split())}; _fulmar; echo $COMPREPLY"""
    assert run("bash", "-c", script).strip() == expected


def test_the_recipe_has_the_version_and_libraries_of_the_checkout(fulmar):
    recipe = (ROOT / "packaging/recipe.yaml").read_text()
    assert f'version: "{fulmar.run("--version").stdout.split()[1]}"' in recipe
    pinned = dict(re.findall(r"- ([\w-]+)=([\d.]+)", (ROOT / "environment.yml").read_text()))
    host = recipe.partition("  host:")[2].partition("  run:")[0]
    wanted = dict(re.findall(r"- ([\w-]+) ([\d.]+)\.\*", host))
    assert pinned["python"].startswith(wanted.pop("python"))
    assert len(wanted) > 20 and wanted == {name: pinned[name] for name in wanted}
