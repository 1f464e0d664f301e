"""Linear regression that you can read in an evening, and trust to the last digit."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

# Each name is loaded on first use, so that a plain fit starts quickly.
_HOMES = {
    "Backend": "backends.contract",
    "Column": "backends.column",
    "ConvergenceError": "core.errors",
    "DataError": "core.errors",
    "DivergenceError": "core.errors",
    "Fit": "fitting.fitted",
    "Matrix": "core.matrix",
    "MinilinError": "core.errors",
    "Optimum": "backends.optimum",
    "PluginError": "core.errors",
    "Problem": "core.problem",
    "ShapeError": "core.errors",
    "SingularMatrixError": "core.errors",
    "Sums": "model.sums",
    "UsageError": "core.errors",
    "assert_solver": "teach.compare.grade",
    "check": "teach.check.check",
    "compare": "teach.compare.compare",
    "cost": "core.cost",
    "diagnose": "show.diagnosis",
    "exercise": "teach.exercise.exercise",
    "explain": "teach.explain.explain",
    "fit": "fitting.fit",
    "grade": "teach.compare.grade",
    "gradient": "core.cost",
    "lesson": "teach.lesson.lesson",
    "load": "fitting.fit",
    "load_plugin": "solvers.discovery",
    "make_regression": "tables.samples",
    "mark": "teach.check.mark",
    "plot": "show.charts",
    "read_table": "tables.file",
    "solver": "solvers.discovery",
    "stopping_distances": "tables.samples",
    "validate": "show.validation",
}

if TYPE_CHECKING:
    from .backends.column import Column as Column
    from .backends.contract import Backend as Backend
    from .backends.optimum import Optimum as Optimum
    from .core.cost import cost as cost
    from .core.cost import gradient as gradient
    from .core.errors import ConvergenceError as ConvergenceError
    from .core.errors import DataError as DataError
    from .core.errors import DivergenceError as DivergenceError
    from .core.errors import MinilinError as MinilinError
    from .core.errors import PluginError as PluginError
    from .core.errors import ShapeError as ShapeError
    from .core.errors import SingularMatrixError as SingularMatrixError
    from .core.errors import UsageError as UsageError
    from .core.matrix import Matrix as Matrix
    from .core.problem import Problem as Problem
    from .fitting.fit import fit as fit
    from .fitting.fit import load as load
    from .fitting.fitted import Fit as Fit
    from .model.sums import Sums as Sums
    from .show.charts import plot as plot
    from .show.diagnosis import diagnose as diagnose
    from .show.validation import validate as validate
    from .solvers.discovery import load_plugin as load_plugin
    from .solvers.discovery import solver as solver
    from .tables.file import read_table as read_table
    from .tables.samples import make_regression as make_regression
    from .tables.samples import stopping_distances as stopping_distances
    from .teach.check.check import check as check
    from .teach.check.mark import mark as mark
    from .teach.compare.compare import compare as compare
    from .teach.compare.grade import assert_solver as assert_solver
    from .teach.compare.grade import grade as grade
    from .teach.exercise.exercise import exercise as exercise
    from .teach.explain.explain import explain as explain
    from .teach.lesson.lesson import lesson as lesson
else:
    __all__ = list(_HOMES)

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'minilin' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f".{_HOMES[name]}", __name__), name)
        return globals()[name]

    def __dir__():
        return sorted({*globals(), *_HOMES})
