"""minilin beside other tools, on the same work."""

import re
import shutil
import sys
from fractions import Fraction

import mpmath
import numpy as np
import pandas
import statsmodels.api as sm
from measure import digits, duration, heading, race, row
from sklearn.linear_model import LinearRegression, Ridge

import minilin

NUMPY = """
import sys, numpy as np
A = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
print("theta", *np.linalg.lstsq(np.c_[np.ones(len(A)), A[:, :-1]], A[:, -1], rcond=None)[0])
"""
STATSMODELS = """
import sys, pandas, statsmodels.api as sm
table = pandas.read_csv(sys.argv[1])
fit = sm.OLS(table.pop("y"), sm.add_constant(table)).fit()
print("theta", *fit.params)
print(fit.summary())
"""
R = (
    "m <- lm(y ~ ., read.csv(commandArgs(TRUE)));"
    'cat("theta", format(coef(m), digits=17), "\\n"); summary(m)'
)


def cloud(rows, features, seed, correlation=0.0, offset=0.0, noise=1.0, idle=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, features)) * (1 - correlation) ** 0.5 + offset
    X += rng.normal(size=(rows, 1)) * correlation**0.5
    slopes = rng.normal(size=features) * (np.arange(features) >= idle)
    return X, rng.normal() + X @ slopes + noise * rng.normal(size=rows)


def with_ones(X):
    return np.c_[np.ones(len(X)), X]


def report(work, results, exact, theta=lambda answer: answer):
    ours = next(iter(results.values())).seconds
    for name, (seconds, mebibytes, answer) in results.items():
        ratio = "" if name.startswith("minilin") else f"{seconds / ours:.2f}×"
        row(
            work,
            name,
            duration(seconds),
            ratio,
            f"{mebibytes:.0f}",
            f"{digits(theta(answer), exact):.1f}",
        )
        work = ""


def files(folder, seed):
    for rows, style, backend in [
        (1000, "%.6f", "auto"),
        *((1_000_000, style, backend) for style in ("%.6f", None) for backend in ("pure", "numpy")),
    ]:
        path = folder / f"{rows}-{style is None}.csv"
        if not path.exists():
            table = pandas.DataFrame(np.column_stack(cloud(rows, 5, seed)), columns=list("abcdey"))
            table.to_csv(path, index=False, float_format=style)
        jobs = {
            f"minilin ({backend})": [
                sys.executable,
                "-m",
                "minilin",
                "fit",
                path,
                "--backend",
                backend,
            ]
        }
        if backend != "pure":
            jobs["numpy script"] = [sys.executable, "-c", NUMPY, path]
            jobs["pandas + statsmodels"] = [sys.executable, "-c", STATSMODELS, path]
        if backend != "numpy" and shutil.which("Rscript"):
            jobs["R"] = ["Rscript", "-e", R, path]
        # The summary rounds its figures, so minilin's are taken from the same fit in Python.
        ours = minilin.fit(path, backend=backend).coefficients

        def theta(out, ours=ours):
            return match[1].split() if (match := re.match(r"theta (.*)", out)) else ours

        work = f"{rows:,} × 6 CSV, {'6 decimals' if style else '17 digits'}"
        report(work, race(jobs, 20 if rows < 10**4 else 8), exact_theta(path), theta)


def exact_theta(*data):
    return minilin.fit(minilin.Sums.of(*data, backend="numpy")).coefficients


def scikit(model, X, y):
    model.fit(X, y)
    return [model.intercept_, *model.coef_]


def arrays(seed):
    for rows, features, remark, how in [
        (1_000_000, 20, "", {}),
        (100_000, 100, "", {}),
        (20_000, 500, "", {}),
        (1_000_000, 1, "", {}),
        (1_000_000, 20, ", correlated 0.9999, offset 1e6", {"correlation": 0.9999, "offset": 1e6}),
        (100_000, 100, ", 90 slopes of 0", {"idle": 90}),
        (100_000, 100, ", no noise", {"noise": 0}),
        (1_000_000, 1, ", no noise", {"noise": 0}),
        (50, 2, "", {}),
    ]:
        X, y = cloud(rows, features, seed, **how)
        A = with_ones(X)
        jobs = {
            "minilin": lambda X=X, y=y: minilin.fit(X, y).coefficients,
            "scikit-learn": lambda X=X, y=y: scikit(LinearRegression(), X, y),
            "`inv(X.T @ X)`": lambda A=A, y=y: np.linalg.inv(A.T @ A) @ (A.T @ y),
        }
        if rows > 50 and not how.keys() & {"idle", "noise"}:
            jobs["Ridge, cholesky"] = lambda X=X, y=y: scikit(Ridge(0, solver="cholesky"), X, y)
            jobs["`lstsq`"] = lambda A=A, y=y: np.linalg.lstsq(A, y, rcond=None)[0]
            jobs["statsmodels"] = lambda A=A, y=y: sm.OLS(y, A).fit().params
        report(
            f"{rows:,} × {features} array{remark}",
            race(jobs, 8 if rows > 50 else 1),
            exact_theta(X, y),
        )


def textbook(rows, y):
    """(XᵀX)⁻¹Xᵀy as it is usually written on lists, from left to right."""

    def times(A, B):
        columns = list(zip(*B))
        return [[sum(a * b for a, b in zip(r, c)) for c in columns] for r in A]

    X = [[1.0, *r] for r in rows]
    Xt = list(zip(*X))
    inverse = minilin.Matrix(times(Xt, X)).inverse().rows
    return [value for (value,) in times(times(inverse, Xt), [[v] for v in y])]


def lists(seed):
    X, y = cloud(20_000, 10, seed)
    rows, values = X.tolist(), y.tolist()
    jobs = {
        "minilin (pure)": lambda: minilin.fit(rows, values, backend="pure").coefficients,
        "textbook formula": lambda: textbook(rows, values),
    }
    report("20,000 × 10 lists", race(jobs), exact_theta(X, y))


def descent(seed):
    X, y = cloud(1_000_000, 5, seed)
    A = with_ones(X)

    def loop():
        theta = np.zeros(6)
        for _ in range(1500):
            theta -= 0.01 * (A.T @ (A @ theta - y)) / len(y)
        return theta

    def ours(backend):
        return minilin.fit(
            X, y, solver="gradient-descent", rate=0.01, steps=1500, backend=backend
        ).coefficients

    results = race(
        {"pure": lambda: ours("pure"), "numpy": lambda: ours("numpy"), "numpy loop": loop}
    )
    for backend in "pure", "numpy":
        pair = {f"minilin ({backend})": results[backend], "numpy loop": results["numpy loop"]}
        report("1,500 steps on 1,000,000 × 5", pair, exact_theta(X, y))


def matrices(seed):
    rows = np.random.default_rng(seed).normal(size=(40, 40)).tolist()
    A, M = minilin.Matrix(rows), mpmath.fp.matrix(rows)
    exact = minilin.Matrix([map(Fraction, r) for r in rows])
    jobs = {"minilin": lambda: (A @ A).flat, "mpmath.fp": lambda: list(M * M)}
    report("40 × 40 multiply", race(jobs, 2), (exact @ exact).flat)
    jobs = {"minilin": lambda: A.inverse().flat, "mpmath.fp": lambda: list(mpmath.fp.inverse(M))}
    report("40 × 40 inverse", race(jobs, 2), exact.inverse().flat)


def run(folder, seed):
    heading("work", "tool", "time", "minilin's speed-up", "MiB", "digits")
    files(folder, seed)
    for part in arrays, lists, descent, matrices:
        part(seed)
