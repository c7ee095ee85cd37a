"""Runs the examples on the page TEST_PAGE as a reader would, and compares their output with the
page's. docs/testing.md gives the rules."""

import manual
from harness import *
from open_mpi import mpi_machine

PAGE = Path(os.environ["TEST_PAGE"])
HERE = Path(__file__).parent
GPUS = "sm_90,sm_75"
SHELLS = ("sh", "bash", "shell")


def loosely(text):
    """Removes what differs between machines: numbers, the processor and the widths of columns."""
    text = re.sub(r"cpu:0 +\S.*?  (?=x86_64|aarch64)", "cpu:0 ", text)
    text = re.sub(r"cpu:0 \(.*?, (?=x86_64|aarch64)", "cpu:0 (", text).replace(HOST, "x86_64")
    text = re.sub(r"\b0x[0-9a-f]+|(?<![\w:.])\d[\d.]*(e[-+]\d+)?( ([KMGT]i)?B\b| [nµum]?s\b)?",
                  "N", text)
    return " ".join(text.split())


def lay_out_checkout():
    for folder in ("bench", "examples"):
        shutil.copytree(SOURCE / folder, folder)
    for folder in ("docs", "scripts"):
        os.symlink(SOURCE / folder, folder)
    os.symlink(BUILD, "build")
    for folder in (HERE / "given", HERE / PAGE.stem):
        if folder.is_dir():
            shutil.copytree(folder, ".", dirs_exist_ok=True)
    manual.write_files(PAGE, Path.cwd())


def script_for(blocks):
    """Returns a script that runs the blocks, and saves each one's output as LINE.out."""
    script = "[ ! -e before.sh ] || . ./before.sh\n"
    for block in blocks:
        if block.language in SHELLS:
            script += f"{{\n{block.text}}} >{block.line}.out 2>&1\n"
        elif block.language == "c" and not block.label:
            Path(f"{block.line}.c").write_text(block.text)
            script += f"lighter cc --offload-arch=cpu -Wall -Werror -c {block.line}.c\n"
    return script + "[ ! -e after.sh ] || . ./after.sh\n"


class Page(Case):
    def test_examples(self):
        blocks = [block for block in manual.blocks(PAGE) if block.label != "untested"]
        lay_out_checkout()
        script = script_for(blocks)
        need("clang-22", "ptxas", *re.findall(r"\b(?:flang-22|clang-19|pkg-config|patch)\b", script))
        machine = (mpi_machine(GPUS) if "mpirun" in script else
                   double(GPUS, PATH=f"{BUILD}/bin:{CLEAN['PATH']}", HOME=Path.cwd()))
        report = "trap 'echo \"failed: $BASH_COMMAND\"' ERR\n"
        result = run("bash", "-euo", "pipefail", "-c", report + script, status=None,
                     OMP_TARGET_OFFLOAD="mandatory", **machine)
        outputs = {block.line: Path(f"{block.line}.out").read_text() for block in blocks
                   if Path(f"{block.line}.out").exists()}
        self.assertEqual(result.returncode, 0,
                         "\n" + "".join(outputs.values()) + result.stdout + result.stderr)

        printed = ""
        for block in blocks:
            printed = outputs.get(block.line, printed)
            if block.language == "text" and not block.label:
                for part in re.split(r"^ *\.\.\.$", block.text, flags=re.M):
                    self.assertTrue(loosely(part) in loosely(printed),
                                    f"{PAGE.name}:{block.line} shows\n{part}\nand not\n{printed}")


main()
