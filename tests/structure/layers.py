"""Usage: layers.py SRC

Checks that includes point only down the layers of docs/architecture.md.
"""

import re
import sys
from pathlib import Path

BELOW_FRONT_ENDS = ["core/", "image/", "base/"]
BELOW_BACKENDS = ["backends/backend.h", "image/", "base/"]

# What each folder may include besides itself. A folder that is not here fails the check.
ALLOWED = {
    "base": [],
    "image": ["base/"],
    "image/contents": ["image/", "base/", "kernel/"],
    "core": ["image/", "base/"],
    "backends": BELOW_BACKENDS,
    "backends/cpu": [*BELOW_BACKENDS, "kernel/"],
    "backends/cuda": BELOW_BACKENDS,
    "backends/hsa": BELOW_BACKENDS,
    "ol": [*BELOW_FRONT_ENDS, "offload/"],
    "omp": [*BELOW_FRONT_ENDS, "device/protocol.h", "device/fortran_loops.h", "device/fortran_descriptor.h"],
    "cli": [*BELOW_FRONT_ENDS, "device/protocol.h"],
    "cli/selftest": [*BELOW_FRONT_ENDS, "cli/"],
    "diagnostics": [*BELOW_FRONT_ENDS, "omp/"],
    "device": [],
    "device/libm": [],
    "device/support": ["device/protocol.h"],
    "compiler": [],
    "compiler/config": [],
    "compiler/config/include": [],
    "compiler/passes/repairs": ["compiler/passes", "device/protocol.h", "device/support/formats.h", "omp/common/abi.h",
                                "compiler/flang/placeholders.h"],
    "compiler/passes/barriers": ["compiler/passes/"],
    "compiler/passes/reductions": ["compiler/passes"],
    "compiler/clang": [],
    "compiler/flang": ["base/array.h"],
    "compiler/flang/edits": ["compiler/flang/", "device/fortran_loops.h"],
    "compiler/flang/tools": [],
    "compiler/passes/standalone": ["compiler/passes/"],
    "compiler/passes/flags": ["compiler/passes/"],
    "compiler/passes/teams": ["compiler/passes/", "device/protocol.h", "device/passes.h"],
    "compiler/passes": ["device/protocol.h"],
}


def offences(folder, text):
    assert folder in ALLOWED, f"say in {__file__} what src/{folder} may include"
    allowed = (f"{folder}/", *ALLOWED[folder])
    for header in re.findall(r'^\s*#\s*include\s*"([^"]+)"', text, re.M):
        if ".." in header or ("/" in header and not header.startswith(allowed)):
            yield header


def main(source):
    assert list(offences("base", '#include "core/queue/queue.h"\n#include "base/list.h"')) == ["core/queue/queue.h"]
    files = sorted(Path(source).rglob("*.[ch]"))
    faults = [
        f"{path} must not include {header}"
        for path in files
        for header in offences(str(path.parent.relative_to(source)), path.read_text())
    ]
    print("\n".join([*faults, f"{len(files)} files checked"]))
    return bool(faults) or not files


sys.exit(main(*sys.argv[1:]))
