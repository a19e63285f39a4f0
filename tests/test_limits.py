"""Input just past each stated limit, and far past it, is refused at once and by name."""

import functools
import io
import json
import math
import os
import re
import resource
import struct
import subprocess
import zipfile
import zlib

import pytest

MOST_CPU_S = 20
MOST_MEMORY_KB = 1_500_000  # A child starts with the peak of this process.


@functools.cache
def png(side):
    """A whole, black square of one bit a pixel. From 40,000 px on, only its start."""

    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    rows = bytes((1 + (side + 7) // 8) * (side if side < 40_000 else 1))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0))
    return (
        b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows, 1)) + chunk(b"IEND", b"")
    )


def silc(side):
    header = f"{{'descr': '|u1', 'fortran_order': False, 'shape': ({side}, {side}, 1), }}"
    return b"\x93NUMPY\x01\x00\x76\x00" + f"{header:117}\n".encode()


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def nested_zip(depth):
    return zipped({"a.zip": nested_zip(depth - 1)} if depth > 1 else {"a.png": png(8)})


def workbook(cells):
    sheet = f"<worksheet><sheetData><row>{cells}</row></sheetData></worksheet>"
    return zipped({"xl/worksheets/sheet1.xml": sheet})


def nest(depth):
    return "[" * depth + "]" * depth


def coco(side=8, extra="0", outline=(0, 0, 4, 0, 4, 4)):
    image = f'{{"id": 1, "file_name": "a.png", "width": {side}, "height": {side}, "x": {extra}}}'
    one = {"id": 1, "image_id": 1, "category_id": 1, "segmentation": [list(outline)]}
    rest = {"categories": [{"id": 1, "name": "a"}], "annotations": [one]}
    return f'{{"images": [{image}], {json.dumps(rest)[1:]}'


def zigzag(corners):
    return [value for index in range(corners) for value in (index / corners, index % 2 * 10_000)]


def zones(corners):
    turns = [math.tau * index / corners for index in range(corners)]
    ring = [[10 + 0.1 * math.cos(turn), 63 + 0.05 * math.sin(turn)] for turn in turns]
    return json.dumps({"type": "Polygon", "coordinates": [ring]})


def equations(count):
    return "trait,taxa,input,a,b,citation\n" + "m_ug,*,area_mm2,1,2,us\n" * count


IMPORT = "import {} --out new.fulmar --strict --threads 1"
PROCESS = "process {} --out new.fulmar --model none --threads 1"
CONFIG = PROCESS.format("frames") + " --config {}"

# The command, its file, what makes that file of a size, the sizes, and the cause to be named.
LIMITS = {
    "row": (
        "label D --file {}",
        "a.csv",
        lambda n: "id,label\na," + "b" * n,
        [(16 << 20) + 9, 50 << 20],
        "16 MB",
    ),
    "columns": (
        "label D --file {}",
        "a.csv",
        lambda n: "id,label" + ",a" * n + "\n1,b",
        [99_999],
        "100000 columns",
    ),
    "workbook columns": (
        "taxonomy load D {}",
        "a.xlsx",
        lambda n: workbook("<c/>" * n),
        [1001, 10**6],
        "1000 columns",
    ),
    "workbook": ("taxonomy load D {}", "a.xlsx", lambda n: workbook(" " * n), [10**8], "100 MB"),
    "equations": (
        "table D equations --equations {}",
        "a.csv",
        equations,
        [5001, 10**6],
        "5000 equations",
    ),
    "archives": (IMPORT, "a.zip", nested_zip, [4, 100], "too deep"),
    "unpacked": (
        IMPORT + " --max-unpacked 0.001",
        "a.zip",
        lambda n: zipped({"a.png": bytes(n)}),
        [10**6 + 1, 10**8],
        "--max-unpacked",
    ),
    "coco nesting": (IMPORT, "a.json", lambda n: coco(extra=nest(n)), [32, 10**6], "32 deep"),
    "coco image": (IMPORT, "a.json", coco, [2**15 + 1, 2**40], "1073741824 pixels"),
    "polygon": (
        IMPORT,
        "a.json",
        lambda n: coco(10_000, outline=zigzag(n)),
        [1002, 10**5],
        "polygon crosses",
    ),
    "results nesting": ("evaluate boxes.json --predictions {}", "a.json", nest, [10**6], "32 deep"),
    "yaml nesting": (
        IMPORT,
        "data.yaml",
        lambda n: f"train: frames\nnames: {nest(n)}",
        [10**5],
        "too deep",
    ),
    "toml nesting": (CONFIG, "a.toml", lambda n: f"a = {nest(n)}", [300, 10**6], "nested"),
    "toml keys": (CONFIG, "a.toml", lambda n: "a." * n + "a = 1", [256, 10**6], "nested"),
    "zones nesting": ("plan M --zones {}", "a.json", nest, [34, 10**6], "32 deep"),
    "corners": ("plan M --zones {}", "a.json", zones, [501, 10**5], "500"),
    "frame": (PROCESS, "a.png", png, [20_001, 10**6], "a frame has 1 to|more pixels"),
    "array": (PROCESS, "a.silc", silc, [20_001, 10**12], "a frame has 1 to|its shape"),
    "still": (PROCESS + " --preset micrograph", "a.png", png, [8_001], "64 million pixels"),
    "crop": (IMPORT, "a.png", png, [11_314, 10**6], "128 million|more pixels"),
    "classified": ("predict {} --threads 1", "a.png", png, [10**6], "more pixels"),
    "described": ("descriptors {} --threads 1", "a.png", png, [11_314], "128 million"),
    "beads": ("calibrate {} --beads 10", "a.png", png, [8_001], "64 million"),
}
FLAGS = {
    "map M --at +72.1h": "72 hours",
    "map M --at +1000000h": "72 hours",
    "map M --out a.nc --grid-size 1 --grid-height 0.1": "raise --grid-size",
    "table M concentration --by time:0.000001": "--by takes",
    "simulate frames --out f --width 1000000 --height 1000000": "--width must be",
    "shore weights a b c d e f g h --key key --out a.sbd": "7 classes at most",
}


@pytest.fixture(scope="module")
def folder(fulmar, tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    for line in (
        "simulate frames --out frames --frames 4 --width 320 --height 240 --format png",
        "process frames --out D --model none",
        "simulate mission --hours 0.6 --survey-hours 0.5 --out M.fulmar",
        "shore key --out key",
    ):
        fulmar.run(*line.split(), cwd=folder)
    (folder / "M.fulmar").rename(folder / "M")
    (folder / "boxes.json").write_text(coco())
    return folder


def refusal(fulmar, folder, line):
    """All that the command says. It may neither crash nor use much memory or time."""

    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (MOST_CPU_S, MOST_CPU_S))
        resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))

    (folder / "new.fulmar").unlink(missing_ok=True)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "errors": "replace"}
    with subprocess.Popen(
        [fulmar.program, *line.split()], cwd=folder, preexec_fn=cap, **pipes
    ) as run:
        message = run.stdout.read()
        _, status, usage = os.wait4(run.pid, 0)
    assert os.WIFEXITED(status) and usage.ru_maxrss < MOST_MEMORY_KB, message
    return message


@pytest.mark.parametrize(
    ("name", "size"), [(name, size) for name, limit in LIMITS.items() for size in limit[3]]
)
def test_a_file_past_a_limit(fulmar, folder, tmp_path, name, size):
    line, file_name, make, _, cause = LIMITS[name]
    content = make(size)
    file = tmp_path / file_name
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    message = refusal(fulmar, folder, line.format(file))
    file.unlink()
    assert re.search(f"{file_name}.*({cause})", message), message


@pytest.mark.parametrize("line", FLAGS)
def test_a_setting_past_a_limit(fulmar, folder, line):
    assert FLAGS[line] in refusal(fulmar, folder, line)
