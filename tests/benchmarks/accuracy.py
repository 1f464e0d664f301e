"""Correct digits on NIST's certified linear problems."""

import csv
import shutil
import subprocess
from fractions import Fraction

import numpy as np
import statsmodels.api as sm
from measure import digits, heading, row
from oracle import least_squares
from sklearn.linear_model import LinearRegression

import minilin

DEGREES = {"Norris": 1, "Pontius": 2, "NoInt1": 1, "NoInt2": 1, "Filip": 10, "Longley": 1}
DEGREES.update({f"Wampler{k}": 5 for k in range(1, 6)})
R = (
    'd <- as.matrix(read.table("stdin")); b <- coef(lm(d[, 1] ~ 0 + d[, -1]));'
    "b[is.na(b)] <- 0; cat(format(b, digits=17))"
)


def by_r(A, y):
    table = "\n".join(" ".join(map(repr, r)) for r in np.c_[y, A].tolist())
    return subprocess.run(
        ["Rscript", "-e", R], input=table, capture_output=True, text=True, check=True
    ).stdout.split()


def run(folder):
    """`folder` holds Filip.csv and the rest, each with a header, and y in the first column."""
    with_r = ["R"] if shutil.which("Rscript") else []
    heading("problem", "minilin", *with_r, "statsmodels", "scikit-learn", "`lstsq`")
    for name, degree in DEGREES.items():
        path, intercept = folder / f"{name}.csv", not name.startswith("NoInt")
        with open(path) as file:
            y, *columns = zip(*(map(Fraction, cells) for cells in list(csv.reader(file))[1:]))
        rows = [[a**k for a in r for k in range(1, degree + 1)] for r in zip(*columns)]
        exact = least_squares(rows, y, intercept=intercept)
        X, y = np.array(rows, float), np.array(y, float)
        A = np.c_[np.ones(len(X)), X] if intercept else X
        scikit = LinearRegression(fit_intercept=intercept).fit(X, y)
        answers = [
            minilin.fit(path, y="1", degree=degree, intercept=intercept).coefficients,
            *(by_r(A, y) for _ in with_r),
            sm.OLS(y, A).fit().params,
            [scikit.intercept_] * intercept + list(scikit.coef_),
            np.linalg.lstsq(A, y, rcond=None)[0],
        ]
        row(name, *(f"{digits(answer, exact):.1f}" for answer in answers))
