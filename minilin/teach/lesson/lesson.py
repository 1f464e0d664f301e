"""One self-contained page, on which a descent can be played with. Its parts are in page/."""

from __future__ import annotations

import json
import os
import pkgutil
from collections.abc import Iterator, Sequence
from string import Template

from ...fitting.fitted import Fit
from ...output import write_file
from ...show.charts import drawable
from ...show.charts.descents import GENTLE
from ...show.charts.svg import STYLE_SHEET, safe
from ...show.notebook import summary_html
from ...show.text import printable
from ..explain.explain import explain
from .stage import Frame, Reel, Stage, frames_of
from .traces import OWN, PACES, Trace, traces

MOST_BYTES = 900_000


def lesson(fit: Fit, out: str | os.PathLike[str] | None = None) -> str:
    """The page about a fit and its data, which is also written to `out` if that is given."""
    _ = fit.design  # a fit made from sums is refused before any work
    with drawable():
        runs = list(traces(fit))
        stage = Stage(fit, runs)
        reels = list(stage.reels())
    inputs = fit.model.formula.inputs
    features = ", ".join(inputs) if len(inputs) < 4 else f"{len(inputs)} features"
    parts = {
        "title": safe(f"{fit.target} against {features}"),
        "style": part("lesson.css") + STYLE_SHEET,
        "script": part("lesson.js"),
        "remarks": safe(" ".join(remarks(fit, len(stage.rows.feet)))),
        "charts": "".join(f"<template>{chart}</template>" for chart in charts_of(reels)),
        "summary": summary_html(fit.model),
        "working": explain(fit).html,
    }
    template = Template(part("lesson.html"))
    room = MOST_BYTES - len(template.substitute(parts, data="").encode())
    most = max(len(reel.frames) for reel in reels)
    while len(data := replay_data(stage, runs, reels, most)) > room and most > 3:
        most = most * 4 // 5
    page = template.substitute(parts, data=data)
    if out is not None:
        write_file(out, page, fit.path)
    return page


def charts_of(reels: Sequence[Reel]) -> dict[str, int]:
    """Each chart once, with its position."""
    distinct = dict.fromkeys(chart for reel in reels for chart in reel.charts.values())
    return {chart: k for k, chart in enumerate(distinct)}


def remarks(fit: Fit, bars: int) -> Iterator[str]:
    if bars < fit.n:
        yield f"Residuals are drawn for {bars} of the {fit.n:,} rows."
    if len(fit.terms) > 2:
        yield "The contours show two coefficients, with the others refitted at each point."


def replay_data(stage: Stage, runs: Sequence[Trace], reels: Sequence[Reel], most: int) -> str:
    """What the script replays, with at most so many frames to a run, as JSON for a script tag."""
    charts = charts_of(reels)
    replays = [
        {
            "solver": printable(run.solver),
            "columns": run.columns,
            "rate": run.rate,
            "story": printable(run.story),
            "charts": {name: charts[chart] for name, chart in reel.charts.items()},
            "path": reel.path,
            "frames": reel.frames if run.solver == OWN else thinned(reel.frames, most),
        }
        for run, reel in zip(runs, reels)
    ]
    data = {
        "labels": list(map(printable, stage.labels)),
        "feet": {charts[reel.charts["rows"]]: reel.feet for reel in reels},
        # A run of one step teaches little, so the page opens on a longer one.
        "solver": OWN if runs[0].solver == OWN and len(runs[0].steps) > 2 else "gradient-descent",
        "pace": PACES.index(GENTLE),
        "runs": replays,
    }
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")


def thinned(frames: Sequence[Frame], most: int) -> list[Frame]:
    return [frames[k] for k in frames_of(len(frames), most)]


def part(name: str) -> str:
    """Read through the package's loader, which also reaches into a zip file."""
    return (pkgutil.get_data(__name__.rpartition(".")[0], f"page/{name}") or b"").decode()
