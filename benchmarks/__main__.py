"""Run tightcut beside its peers: ``python -m benchmarks DATA [SUITE ...] [--only INPUT ...]``."""

import argparse
import importlib
import pkgutil
from pathlib import Path

from benchmarks import suites

names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("data", type=Path, help="the data folder")
parser.add_argument("suites", nargs="*", metavar="suite", help=f"any of {', '.join(names)}")
parser.add_argument("--only", nargs="+", default=[], metavar="input", help="run just these inputs")
arguments = parser.parse_args()
if unknown := set(arguments.suites) - set(names):
    parser.error(f"no suite named {', '.join(sorted(unknown))}")
for name in arguments.suites or names:
    importlib.import_module(f"{suites.__name__}.{name}").run(arguments.data, arguments.only)
