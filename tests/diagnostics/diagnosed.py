"""Runs this folder's programs under the diagnostics, and reads what those report. The device is the
one that TEST_TOOLCHAIN builds for."""

from harness import *

TOOLCHAIN = os.environ["TEST_TOOLCHAIN"]
GPU = os.environ["TEST_GPU"]
ON_GPU = TOOLCHAIN.endswith("gpu")
DEVICE = "cuda:0" if ON_GPU else "cpu:0"
FOLDER = BUILD / "tests/diagnostics"
PROGRAM = FOLDER / f"diagnosed.{TOOLCHAIN}"

MACHINE = double(GPU) if ON_GPU else {"LIGHTER_DEVICES": "cpu"}


def diagnose(options, *command, **variables):
    """Runs the command under `lighter run` with those options. Fails if a REQUIRE in it does."""
    result = lighter("run", *options.split(), "--", *command,
                     **{**MACHINE, "OMP_TARGET_OFFLOAD": "mandatory", **variables})
    assert "wrong:" not in result.stdout, result.stdout
    return result


def load(file):
    return json.loads(Path(file).read_text(encoding="utf-8"))


def marked_lines(result):
    """Returns what the program's NEXT_LINE and HERE printed, as {words: (file, line)}."""
    return {words: (file, int(line))
            for file, line, words in re.findall(r"^line (.*?):(\d+) (.*)$", result.stdout, re.M)}


def findings(result):
    """Returns the check's findings, sorted, each as (severity, kind, variable, file, line)."""
    pattern = (r"^lighter: (error|warning|note): (.*?)(?::(\d+))?: "
               r"(?:'(.*?)' |the memory from (\w+)|the ).* \[([a-z-]+)\]$")
    return sorted((severity, kind, (name or routine).replace(" ", ""), file, int(line or 0))
                  for severity, file, line, name, routine, kind
                  in re.findall(pattern, result.stderr, re.M))


def columns(rows, *keys):
    return [tuple(row.get(key) for key in keys) for row in rows]
