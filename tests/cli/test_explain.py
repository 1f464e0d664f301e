import pytest


@pytest.fixture
def data(write):
    return write("speed,distance\n20,5\n40,15\n60,25\n80,40\n100,55\n")


def test_text_is_the_default_and_markdown_has_latex(cli, data):
    assert "7/4 = 1.75" in cli("explain", data).out
    assert r"\frac{7}{4} = 1.75" in cli("explain", data, "--format", "markdown").out
    assert cli("explain", data, "--format", "pdf").status == 2


def test_decimals_in_a_file_are_worked_as_written(cli):
    out = cli("explain", "-", stdin="x,y\n0.1,0.3\n0.2,0.5\n0.4,0.9\n").out
    assert "So y = 0.1 + 2 * x." in out and "≈" not in out


def test_a_rate_implies_gradient_descent(cli, data):
    assert "-2180" in cli("explain", data, "--rate", "0.0001", "--steps", 5).out


def test_a_diverging_descent_is_explained_too(cli, data):
    status, out, err = cli("explain", data, "--rate", "0.01")
    assert status == 0 and "0.000454461" in out and "diverged" in err


def test_data_that_cannot_be_fitted_is_refused(cli, write):
    status, out, err = cli("explain", write("x,y\n1,2\n1,3\n1,4\n"))
    assert (status, out) == (1, "") and "constant" in err


def test_theta_takes_fractions_and_negative_numbers(cli, data):
    assert "= 1.75" in cli("explain", data, "--theta", "-19/2", "0.625").out
    status, _, err = cli("explain", data, "--theta", "1")
    assert status == 1 and "intercept, speed" in err
