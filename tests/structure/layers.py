"""Usage: layers.py SRC

Checks the sources against the layers of docs/architecture.md: which folder may include which, how
many files a folder has, and that vendors and clang's map bits are known only where they belong.
"""

import re
import sys
from collections import Counter
from pathlib import Path

CORE = ["core/", "backends/backend.h", "image/", "base/"]
OMP = ["mapping/", *CORE, "device/protocol.h"]

# The parts of src/omp, lowest first. Each may include those before it.
OMP_PARTS = ["common", "libomp", "tools", "cpu", "program", "devices", "exec", "api", "llvm"]

# What each folder, with its subfolders, may include besides itself. The longest match applies, and
# a folder with none fails the check.
ALLOWED = {
    "base": [],
    "image": ["base/"],
    "image/contents": ["image/", "base/", "kernel/"],
    "backends": ["image/", "base/", "kernel/"],
    "core": [*CORE, "device/protocol.h", "offload/"],
    "mapping": CORE,
    "ol": [*CORE, "offload/"],
    **{f"omp/{part}": [*OMP, *(f"omp/{lower}/" for lower in OMP_PARTS[:index]), "device/fortran_"]
       for index, part in enumerate(OMP_PARTS)},
    "cli": [*CORE, "device/protocol.h"],
    "diagnostics": ["omp/", "mapping/", *CORE],
    "device": [],
    "compiler": [],
    "compiler/passes": ["device/protocol.h", "device/passes.h", "device/schedules.h", "device/fortran_loops.h",
                        "device/support/formats.h", "omp/common/abi.h", "omp/llvm/map_types.h",
                        "compiler/flang/placeholders.h"],
    "compiler/flang": ["base/array.h", "device/fortran_"],
}

# Headers that only their own folder may include.
PRIVATE = {"core/queue/internal.h": "core/", "mapping/steps.h": "mapping/"}

# Names that may appear only under these paths.
CONFINED = {
    r"\bLT_FAMILY_(?!UNKNOWN)\w+": ("image/", "backends/", "core/vendors.c"),
    r"\bTGT_MAP_\w+": ("omp/llvm/",),
}

MOST_SOURCES = 20


def layer_of(path):
    layers = [layer for layer in ALLOWED if path.startswith(f"{layer}/")]
    assert layers, f"say in {__file__} what the folder of src/{path} may include"
    return max(layers, key=len)


def faults_of(path, text):
    layer = layer_of(path)
    for header in re.findall(r'^\s*#\s*include\s*"([^"]+)"', text, re.M):
        is_allowed = "/" not in header or header.startswith((f"{layer}/", *ALLOWED[layer]))
        if ".." in header or not is_allowed or not path.startswith(PRIVATE.get(header, "")):
            yield f"{path} must not include {header}"
    for pattern, homes in CONFINED.items():
        if not path.startswith(homes) and (found := re.search(pattern, text)):
            yield f"{path} must not use {found[0]}, which belongs in {', '.join(homes)}"
    if not text.startswith(("/*", "//")):
        yield f"{path} must open with a comment that says what it is for"


def check_the_check():
    for path, text in (("base/a.c", '/**/\n#include "core/vendors.h"'),
                       ("omp/cpu/a.c", '/**/\n#include "omp/exec/run.h"'),
                       ("ol/a.c", '/**/\n#include "core/queue/internal.h"'),
                       ("core/a.c", "/**/ LT_FAMILY_AMD"),
                       ("mapping/a.c", "/**/ TGT_MAP_TO"),
                       ("base/a.c", "int a;")):
        assert len(list(faults_of(path, text))) == 1, text


def main(source):
    check_the_check()
    files = sorted(path for path in Path(source).rglob("*") if path.suffix in (".c", ".cpp", ".h"))
    faults = [fault for path in files for fault in faults_of(str(path.relative_to(source)), path.read_text())]
    sources = Counter(path.parent for path in files if path.suffix != ".h")
    faults += [f"{folder} has {count} source files: split it" for folder, count in sources.items()
               if count > MOST_SOURCES]
    print("\n".join([*faults, f"{len(files)} files checked; the largest folder has {max(sources.values())} sources"]))
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
