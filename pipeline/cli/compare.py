"""The `eigenoptions-compare` command."""

import argparse
import sys
from pathlib import Path

from ...models.errors import InputError
from .errors import command


def main() -> None:
    parser = argparse.ArgumentParser("eigenoptions-compare", description="Tables and curves across runs.")
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER", help="searched for runs, at any depth")
    parser.add_argument("--output", type=Path, help="where to write (default: `comparison` in the first folder)")
    parser.add_argument(
        "--format",
        choices=["png", "pdf"],
        help="pdf also writes each figure as a vector file, with its CSV (default: pdf if a run has report.format=pdf)",
    )
    arguments = parser.parse_args()

    from ..evaluation.comparison import Comparison
    from ..report.comparison import OPTIONAL_FILES, render_comparison
    from ..store.search import find_runs

    with command(parser.prog):
        runs, left_out = find_runs(arguments.folders)
        for path, reason in left_out.items():
            print(f"left out: {path} ({reason})", file=sys.stderr)
        if not runs:
            raise InputError(f"No evaluated run under {', '.join(map(str, arguments.folders))}.")
        figure_format = arguments.format or ("pdf" if any(run.figure_format == "pdf" for run in runs) else "png")
        contents, table = render_comparison(Comparison(runs), left_out, figure_format)
        output = arguments.output or arguments.folders[0] / "comparison"
        output.mkdir(parents=True, exist_ok=True)
        for name, content in contents.items():
            (output / name).write_bytes(content)
        earlier = {path.name for pattern in OPTIONAL_FILES for path in output.glob(pattern)} - contents.keys()
        if earlier:
            print(f"not from this comparison: {', '.join(sorted(earlier))} in {output}", file=sys.stderr)
        print(f"{table}\nComparison: {output.absolute() / 'comparison.html'}")
