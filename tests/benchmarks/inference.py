"""Robust errors and each row's influence, beside statsmodels'. The fit is part of the time."""

import numpy as np
import statsmodels.api as sm
from measure import heading, race
from peers import TITLES, cloud, report, with_ones

import minilin


def run(folder, seed):
    X, y = cloud(200_000, 20, seed)
    A = with_ones(X)

    def our_influence():
        found = minilin.diagnose(minilin.fit(X, y))
        return found.leverage, found.studentised, found.cooks_distance

    def their_influence():
        """Its own externally studentised residuals take a refit for each row, so they are left."""
        found = sm.OLS(y, A).fit().get_influence()
        return found.hat_matrix_diag, found.resid_studentized_internal, found.cooks_distance[0]

    heading(*TITLES[:-1], "digits in agreement")
    jobs = {
        "minilin": lambda: minilin.fit(X, y, robust="HC3").std_errors,
        "statsmodels": lambda: sm.OLS(y, A).fit(cov_type="HC3").bse,
    }
    results = race(jobs)
    report("HC3, 200,000 × 20 array", results, results["minilin"].answer)
    results = race({"minilin": our_influence, "statsmodels": their_influence})
    leverage = results["minilin"].answer[0]
    report("influence, 200,000 × 20 array", results, leverage, lambda lists: np.array(lists[0]))
