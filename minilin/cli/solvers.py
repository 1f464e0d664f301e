"""minilin solvers [--test NAME]"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from ..core.errors import UsageError
from ..show.text import printable
from ..solvers.discovery import Listed, list_solvers
from ..solvers.signature import is_iterative, options_of
from ..teach.compare.grade import report_on
from .console import result
from .options import add_plugins, add_set, load_plugins


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--test", metavar="NAME", help="grade this solver against exact answers")
    add_set(parser)
    add_plugins(parser)


def run(arguments: Namespace) -> int:
    load_plugins(arguments)
    if arguments.test is None:
        if arguments.set:
            raise UsageError("--set is for the solver under test. Name it with --test.")
        result("\n".join(printable(line) for entry in list_solvers() for line in described(entry)))
        return 0
    report = report_on(arguments.test, arguments.backend, dict(arguments.set))
    result(str(report))
    return 0 if report.passed else 1


def described(entry: Listed) -> list[str]:
    solver = entry.solver
    if solver is None:
        return [f"{entry.name} ({entry.origin}; broken)", f"    {entry.fault}"]
    kind = "iterative" if is_iterative(solver) else "direct"
    if not solver.least_squares:
        kind += ", not least squares"
    details = (solver.function.__doc__ or "").strip().splitlines()[:1]
    options = [n if value is None else f"{n}={value!r}" for n, value in options_of(solver).items()]
    if options:
        details.append(f"Options: {', '.join(options)}")
    return [f"{entry.name} ({entry.origin}; {kind})", *(f"    {line}" for line in details)]
