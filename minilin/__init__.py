"""Linear regression that you can read in an evening, and trust to the last digit."""

from importlib import import_module
from typing import TYPE_CHECKING

from .backends.contract import Backend
from .core.cost import cost, gradient
from .core.errors import (
    ConvergenceError,
    DataError,
    DivergenceError,
    MinilinError,
    PluginError,
    ShapeError,
    SingularMatrixError,
    UsageError,
)
from .core.matrix import Matrix
from .core.problem import Problem
from .core.registry import solver
from .fitting.fit import Fit, Sums, fit, load
from .solvers.discovery import load_plugin
from .tables.file import read_table
from .tables.samples import make_regression, stopping_distances

if TYPE_CHECKING:
    from .teach.check.check import check
    from .teach.compare.compare import compare
    from .teach.compare.grade import assert_solver, grade
    from .teach.explain.explain import explain
    from .teach.lesson.lesson import lesson
else:

    def __getattr__(name):
        """The lessons load on first use, so that a plain fit starts quickly."""
        if name not in __all__:
            raise AttributeError(f"module 'minilin' has no attribute {name!r}")
        module = "compare.grade" if name in ("assert_solver", "grade") else f"{name}.{name}"
        return getattr(import_module(f".teach.{module}", __name__), name)


__version__ = "0.1.0"
__all__ = [
    "Backend",
    "ConvergenceError",
    "DataError",
    "DivergenceError",
    "Fit",
    "Matrix",
    "MinilinError",
    "PluginError",
    "Problem",
    "ShapeError",
    "SingularMatrixError",
    "Sums",
    "UsageError",
    "assert_solver",
    "check",
    "compare",
    "cost",
    "explain",
    "fit",
    "grade",
    "gradient",
    "lesson",
    "load",
    "load_plugin",
    "make_regression",
    "read_table",
    "solver",
    "stopping_distances",
]
