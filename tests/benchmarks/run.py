"""The benchmark. It prints the Markdown tables of docs/figures.md."""

import argparse
import os
import platform
import sys
import tempfile
import warnings
from importlib.metadata import version
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

import accuracy
import features
import peers
import selection

PARTS = {"peers": peers.run, "selection": selection.run, "features": features.run}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--only", choices=[*PARTS, "accuracy"])
parser.add_argument("--nist", type=Path, metavar="FOLDER", help="NIST's linear problems, as CSV")
parser.add_argument("--seed", type=int, default=2027)
arguments = parser.parse_args()

warnings.simplefilter("ignore")
libraries = ("numpy", "pandas", "scikit-learn", "statsmodels", "mpmath")
print(
    f"Python {platform.python_version()}",
    *(f"{name} {version(name)}" for name in libraries),
    sep=", ",
)
if arguments.nist:
    accuracy.run(arguments.nist)
with tempfile.TemporaryDirectory() as folder:
    # From here, commands run the installed minilin, whose bytecode is cached like its peers'.
    os.chdir(folder)
    for name, part in PARTS.items():
        if arguments.only in (None, name):
            part(Path(folder), arguments.seed)
