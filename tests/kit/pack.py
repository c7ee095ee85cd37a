"""Usage: pack.py BUILD ARCHIVE

Packs the kit: the tool, its libraries, the files that tests/kit/*.cmake list, whatever those need
besides glibc, and the licences of what is not Lighter's own.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(SOURCE))
from bench.harness.model import DRIVER
from bench.harness.targets import GPU

MOST_BYTES = 20 << 20
RUNTIME = ["liblighter.so.1", "liblighter-diagnostics.so", "lighter-redirect.so",
           "libLLVMOffload.so.22.1", "libomptarget.so.*"]
GLIBC = r"(libc|libm|libmvec|libdl|librt|libpthread|ld-linux.*)\.so"

# A GPU's driver may need newer versions, so the kit's are used only on a machine without libstdc++.
SPARE = ["libstdc++.so.6", "libgcc_s.so.1"]

# Debian's packages whose code is linked into the test programs, or into their device code.
LINKED_IN = ["libflang-22-dev", "libomp-22-dev", "rocm-device-libs"]


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def copy(source, destination):
    destination.parent.mkdir(parents=True, exist_ok=True)
    (shutil.copytree if source.is_dir() else shutil.copy)(source, destination)
    return destination


def is_linked_for_host(path):
    return path.is_file() and path.suffix not in (".hsaco", ".cubin") \
        and path.read_bytes()[:4] == b"\x7fELF"


def needed_libraries(programs, own):
    """Returns each needed library's path by its soname, except those already packed in `own`."""
    listing = output("env", f"LD_LIBRARY_PATH={own}", "ldd", *programs)
    if "not found" in listing:
        sys.exit(f"a library of the kit's programs is missing:\n{listing}")
    return {name: Path(path) for name, path in re.findall(r"^\t(\S+) => (.*) \(0x", listing, re.M)
            if not re.match(GLIBC, Path(name).name) and not (own / name).exists()}


def package_of(library):
    """dpkg knows a file by one of its paths, and /lib leads to /usr/lib."""
    pattern = "*" + str(library.resolve()).removeprefix("/usr")
    return output("dpkg-query", "--search", pattern).split(":")[0]


def add_licences(libraries, folder):
    if not shutil.which("dpkg-query"):
        sys.exit("a kit takes its libraries' licences from their packages; build it on Debian")
    sources = []
    for package in sorted({*map(package_of, libraries), *LINKED_IN}):
        text = copy(Path("/usr/share/doc", package, "copyright"), folder / f"{package}.txt").read_text()
        for name in set(re.findall(r"/usr/share/common-licenses/([-+.\w]*\w)", text)):
            if Path("/usr/share/common-licenses", name).exists():
                copy(Path("/usr/share/common-licenses", name), folder / "common-licenses" / name)
        sources.append(output("dpkg-query", "--show", "--showformat",
                              "${Package}: apt-get source ${source:Package}=${source:Version}\n", package))
    (folder / "SOURCES.txt").write_text("".join(sources))


def plan(build):
    targets = [f"target {platform} {target.measure} {target.rival_measure or target.measure} "
               f"{target.limit:.4g}\n"
               for platform in ("cuda", "hsa") for target in GPU if target.rival == DRIVER]
    tests = (build / "tests/kit/plan.txt").read_text()
    return f"version 1\nspare {SPARE[0]}\n{tests}\n{''.join(targets)}end\n"


def fill(kit, build):
    tests, runtime = kit / "libexec/lighter", kit / "lib/lighter"
    copy(build / "bin/lighter", kit / "bin/lighter")
    for pattern in RUNTIME:
        for library in (build / "lib/lighter").glob(pattern):
            copy(library, runtime / library.name)
    for name in set((build / "tests/kit/files.txt").read_text().splitlines()):
        copy(build / "tests" / name, tests / name)
    (tests / "plan.txt").write_text(plan(build))

    # A run path into the build folder would let whoever owns that path elsewhere supply libraries.
    programs = list(filter(is_linked_for_host, tests.rglob("*")))
    output("patchelf", "--remove-rpath", *programs)
    libraries = needed_libraries([*programs, kit / "bin/lighter", *runtime.iterdir()], runtime)
    for name, path in libraries.items():
        copy(path, kit / "lib" / ("spare" if name in SPARE else "support") / name)
    add_licences(libraries.values(), kit / "share/licences")
    copy(SOURCE / "docs/selftest.md", kit / "README.md")
    copy(build / "share/man/man1/lighter.1", kit / "share/man/man1/lighter.1")


def main(build, archive):
    archive.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory(dir=build) as scratch:
        name, draft = archive.name.removesuffix(".tar.xz"), Path(scratch, "kit.tar.xz")
        fill(Path(scratch, name), build)
        output("tar", "--create", "--xz", "--force-local", f"--file={draft}", f"--directory={scratch}",
               "--sort=name", "--owner=0", "--group=0", "--mode=u+rw,go=rX", name)
        size = draft.stat().st_size
        if size > MOST_BYTES:
            sys.exit(f"the kit has {size / 2**20:.1f} MiB, and its limit is {MOST_BYTES >> 20}; "
                     "name fewer GPUs in KIT_ARCH")
        os.replace(draft, archive)
    print(f"{archive}: {size / 2**20:.1f} MiB")


main(*map(Path, sys.argv[1:]))
