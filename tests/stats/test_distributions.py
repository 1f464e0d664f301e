import math
from decimal import Context, Decimal, localcontext

import pytest
from oracle import close

from minilin.stats.distributions import NORMAL, chi_squared_tail, f_tail, t_quantile, t_tails

FREEDOMS = [1, 2, 3, 10, 47, 1000, 10**6, 10**9]


@pytest.mark.parametrize("t", [1e-9, 0.3, 1.7, 12, 1e5, 1e140])
def test_tails_match_the_closed_forms(t):
    assert close(t_tails(t, 1), 2 / math.pi * math.atan(1 / t), 14)
    assert close(f_tail(t, 2, 4), (1 + t / 2) ** -2, 14)


@pytest.mark.parametrize("z", [0.01, 1, 1.8, 5, 37])
def test_endless_freedom_is_the_normal_law(z):
    assert close(t_tails(z, NORMAL), math.erfc(z / math.sqrt(2)), 12)


@pytest.mark.parametrize("freedom", FREEDOMS)
def test_tails_match_scipy_down_to_1e_300(freedom):
    stats = pytest.importorskip("scipy.stats")
    for t in 0, 0.5, 1.73, 2, 9, 30, 37, 1e3, 1e29, 1e99:
        if (wanted := 2 * stats.t.sf(t, freedom)) > 1e-300:
            assert close(t_tails(t, freedom), wanted, 10)
    for top in 1, 2, 7, 400:
        for f in 0.01, 0.9, 1, 1.2, 3, 50, 1e20:
            if (wanted := stats.f.sf(f, top, freedom)) > 1e-250:
                assert close(f_tail(f, top, freedom), wanted, 6 if freedom > 10**6 else 9)


@pytest.mark.parametrize("freedom", [*FREEDOMS, NORMAL])
@pytest.mark.parametrize("level", [1e-6, 0.5, 0.95, 1 - 2**-52])
def test_the_quantile_undoes_the_tail(freedom, level):
    assert close(t_tails(t_quantile(level, freedom), freedom), 1 - level, 14)


@pytest.mark.parametrize("chi_squared", [0, 1e-12, 0.4, 3, 50, 1300])
def test_chi_squared_on_one_degree_of_freedom_is_a_squared_normal(chi_squared):
    assert close(chi_squared_tail(chi_squared, 1), math.erfc(math.sqrt(chi_squared / 2)), 12)


def poisson_below(count, mean):
    """P(N < count), which is the tail of χ² at 2·mean on 2·count degrees of freedom."""
    with localcontext(Context(prec=30, Emin=-(10**8), Emax=10**8)):
        term, total = Decimal(-mean).exp(), 0
        for k in range(1, count + 1):
            term, total = term * mean / k, total + term
        return float(total)


@pytest.mark.parametrize(
    ("count", "mean"),
    [(1, 690), (2, 1), (2, 91), (25, 3), (500, 500), (500, 1700), (10**6, 1_030_000)],
)
def test_chi_squared_keeps_its_digits_far_out_and_with_millions_of_rows(count, mean):
    wanted = poisson_below(count, mean)
    assert wanted > 0 and close(chi_squared_tail(2 * mean, 2 * count), wanted, 14)
