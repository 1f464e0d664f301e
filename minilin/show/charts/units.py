"""The names of terms in a chart, with their units where those cannot mislead.

A column called "T (K)" makes a term called "1/T (K)", which reads as if 1/T were in kelvin.
"""

from __future__ import annotations

from ...fitting.fitted import Fit
from ...model.expression import named
from ...model.formula import Formula
from ...model.names import without_unit
from ...model.terms import Term, column_name, columns_in, name_of
from ...stats.model import Model
from ...tables.header import axis_unit


def axis_name(fit: Fit, term: Term) -> str:
    """With the units of its columns: "mass (kg)", or "1/T (T in K)"."""
    if column := column_name(term):
        return fit.design.table.fields[fit.design.positions[column]].axis_label
    stems = stems_of(fit.model.formula)
    units = {
        stems[column]: column_unit(fit, column) for column in columns_in(term) if column in stems
    }
    notes = [f"{stem} in {unit}" for stem, unit in units.items() if unit]
    return f"{bare_name(fit, term)} ({', '.join(notes)})" if notes else bare_name(fit, term)


def column_unit(fit: Fit, column: str) -> str:
    return fit.design.table.fields[fit.design.positions[column]].axis_unit or axis_unit(column, "")


def bare_name(fit: Fit, term: Term) -> str:
    return name_of(bare(term, stems_of(fit.model.formula)))


def without_units(model: Model) -> Model:
    """The same model, to be written as an equation."""
    formula, stems = model.formula, stems_of(model.formula)
    terms = [bare(term, stems) for term in formula.terms]
    return model._replace(
        formula=formula._replace(target=bare(formula.target, stems), terms=terms),
        ranges={stems.get(column, column): span for column, span in model.ranges.items()},
    )


def bare(term: Term, stems: dict[str, str]) -> Term:
    columns = {column: named(stem) for column, stem in stems.items()}
    return tuple(factor.substituted(columns) for factor in term)


def stems_of(formula: Formula) -> dict[str, str]:
    """The columns without their units, but for those that only their units tell apart."""
    columns = columns_in(factor for term in (formula.target, *formula.terms) for factor in term)
    stems = [without_unit(column) if axis_unit(column, "") else column for column in columns]
    return {column: stem for column, stem in zip(columns, stems) if stems.count(stem) == 1}
