"""Time each importer, a second run and the undo, on a store and on one ten times as large.

Exits with 1 if the larger takes over 12 times the CPU time of the smaller. Not for Windows.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

sys.path.append(str(Path(__file__).parent.parent))

from run import isolate, row
from support import git
from support.command import COMMAND
from support.stores import FILLERS

MOST_GROWTH = 12


class Cost(NamedTuple):
    cpu: float
    wall: float


def run(project, *arguments):
    """Return a command's reply and its cost."""

    def read_clocks():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime, time.perf_counter()

    before = read_clocks()
    command = [*COMMAND, *map(os.fspath, arguments), "--json"]
    done = subprocess.run(command, cwd=project, stdout=subprocess.PIPE, check=True)
    cost = Cost(*(now - then for now, then in zip(read_clocks(), before, strict=True)))
    return json.loads(done.stdout), cost


def measure(fill, count):
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        isolate(folder)
        source = fill(folder / "source", count)
        git(folder, "init", "-q", "project")
        project = folder / "project"
        run(project, "init")
        first, importing = run(project, "import", source)
        second, repeating = run(project, "import", source)
        _, undoing = run(project, "restore", first["undo"])
        assert len(first["imported"]) == second["known"] == count
        assert not list(project.glob("**/imported/**/*.md"))
        return {"import": importing, "again": repeating, "undo": undoing}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=10_000, help="the larger store's size")
    parser.add_argument("--only", nargs="+", choices=FILLERS, default=list(FILLERS))
    options = parser.parse_args()
    sizes = (options.notes // 10, options.notes)
    row("Format", "Work", *(f"{size:,}: CPU s" for size in sizes), "Ratio", "Ratio by the clock")
    print("|---|---|--:|--:|--:|--:|")
    ratios = []
    for name in options.only:
        small, large = (measure(FILLERS[name], size) for size in sizes)
        for work in small:
            ratios.append(large[work].cpu / small[work].cpu)
            by_clock = large[work].wall / small[work].wall
            figures = (small[work].cpu, large[work].cpu, ratios[-1], by_clock)
            row(name, work, *(f"{figure:.1f}" for figure in figures))
    sys.exit(max(ratios) > MOST_GROWTH)


if __name__ == "__main__":
    main()
