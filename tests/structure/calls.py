"""Usage: calls.py BUILD SRC LLVM_NM

Checks the calls between compiled files, which includes do not show: a header can declare a function
that a higher layer defines. A file calls another if its object uses a symbol, function or variable,
that the other defines. No call may go up the layers of layers.py, or round in a circle.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from layers import ALLOWED, layer_of

# These are linked apart from the runtime, and may use the same names as it does.
SEPARATE = ("compiler/passes/", "compiler/flang/", "compiler/clang/", "device/")

# The one circle that is meant. device/openmp/kernel.c says why.
ALLOWED_CIRCLE = ["device/openmp/kernel.c", "device/openmp/locals.c", "device/openmp/lockstep.c",
                  "device/openmp/parallel.c", "device/services/heap.c", "device/services/output.c"]


def objects(build, source):
    """Yields each source under SRC that CMake compiles for the product, with its object file."""
    for command in json.loads((build / "compile_commands.json").read_text()):
        file, folder = Path(command["file"]), Path(command["directory"])
        output = folder / re.search(r" -o (\S+)", command["command"])[1]
        if file.is_relative_to(source) and output.is_relative_to(build / "src"):
            yield str(file.relative_to(source)), output
    # The device runtime is bitcode, which has a folder for each target.
    for output in (build / "src/device/nvptx64-nvidia-cuda").glob("*.o"):
        for file in source.glob(f"device/*/{output.stem}.c"):
            yield str(file.relative_to(source)), output


def symbols(nm, files):
    """Yields each global symbol of the objects: the source file, the name, and nm's letter for its kind."""
    sources = {str(path): file for file, path in files}
    listing = subprocess.run([nm, "-A", "-P", "-g", *sources], stdout=subprocess.PIPE, text=True, check=True)
    for line in listing.stdout.splitlines():
        path, symbol = line.rsplit(": ", 1)
        yield sources[path], *symbol.split()[:2]


def program_of(file):
    return next((folder for folder in SEPARATE if file.startswith(folder)), "")


def read_calls(build, source, nm):
    """Returns {caller: {callee: a symbol that it uses}}."""
    found = list(symbols(nm, objects(build, source)))
    # A weak symbol is an inline function of C++'s, which each of its users defines.
    definer = {(program_of(file), name): file for file, name, kind in found if kind not in "UWwVvu"}
    calls = {file: {} for file, _, _ in found}
    for file, name, kind in found:
        if kind == "U" and (program_of(file), name) in definer:
            calls[file][definer[program_of(file), name]] = name
    return calls


def upward_calls(calls):
    for caller, callees in calls.items():
        layer = layer_of(caller)
        # Calling a folder is allowed wherever including one of its headers is.
        below = (f"{layer}/", *(allowed[:allowed.rindex("/") + 1] for allowed in ALLOWED[layer]))
        for callee, name in callees.items():
            if not callee.startswith(below):
                yield f"{caller} must not use {name} of {callee}"


def circles(calls):
    """Returns each set of files that can all reach one another."""
    reach = {}
    for file in calls:
        reach[file], pending = set(), [file]
        while pending:
            found = calls[pending.pop()].keys() - reach[file]
            reach[file] |= found
            pending += found
    groups = defaultdict(list)
    for file in calls:
        groups[frozenset(other for other in reach[file] if file in reach[other])].append(file)
    return [sorted(files) for group, files in groups.items() if len(group) > 1]


def check_the_check():
    calls = {"base/a.c": {"core/b.c": "f"}, "core/b.c": {"core/c.c": "g"}, "core/c.c": {"core/b.c": "h"}}
    assert list(upward_calls(calls)) == ["base/a.c must not use f of core/b.c"]
    assert circles(calls) == [["core/b.c", "core/c.c"]]


def main(build, source, nm):
    check_the_check()
    calls = read_calls(Path(build), Path(source), nm)
    count = sum(map(len, calls.values()))
    faults = [*upward_calls(calls), *(f"these call each other: {' '.join(files)}" for files in circles(calls)
                                      if files != ALLOWED_CIRCLE)]
    print("\n".join([*faults, f"{count} calls between {len(calls)} files checked"]))
    return bool(faults) or not count


sys.exit(main(*sys.argv[1:]))
