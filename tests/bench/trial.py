"""Usage: trial.py BUILD cpu|gpu

Runs the benchmark at its smallest, and checks that every target would get its figures.
"""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT))

from bench.harness.targets import TARGETS

build, device = sys.argv[1:]
options = ["--trial", "--rounds", "1", "--device", device]
subprocess.run([sys.executable, "-m", "bench.harness", build, *options], cwd=ROOT, check=True)

folder = Path(build) / "bench" / "trial"
report = json.loads((folder / "bench.json").read_text())
figures = {measure["name"]: measure["figures"] for measure in report["measures"]}
assert report["version"] == 1 and report["trial"]
for target in TARGETS:
    if target.device != device:
        continue
    assert figures[target.measure]["lighter"]["median"] > 0, target
    # LLVM's CUDA plugin needs more of the driver than the simulator has.
    if target.rival == "driver" or (target.rival and device == "cpu"):
        assert figures[target.rival_measure or target.measure][target.rival]["median"] > 0, target
if device == "cpu":
    labels = [element.text for element in ElementTree.parse(folder / "bench.svg").iter()]
    assert "An empty region" in labels
