"""Linear regression that you can read in an evening, and trust to the last digit."""

from .api import Fit, Sums, fit, load
from .backend import Backend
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
from .data.file import read_table
from .data.samples import make_regression, stopping_distances
from .plugins import load_plugin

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
    "cost",
    "fit",
    "gradient",
    "load",
    "load_plugin",
    "make_regression",
    "read_table",
    "solver",
    "stopping_distances",
]
