import pytest


@pytest.fixture
def data(write):
    return write("speed\x1b[2J,distance\n20,5\n40,15\n60,25\n80,40\n100,55\n")


@pytest.mark.parametrize(
    "theta", [["-9.5", "0.625"], ["-9.5e0", "6.25e-1"], ["[-9.5,", "0.625]"], ["-19/2", "5/8"]]
)
def test_negative_and_pasted_numbers_are_read(cli, data, theta):
    assert cli("check", data, "--theta", *theta, "--json").json["matches"] == ["optimum"]


def test_trailing_zeros_count_as_digits(cli, data):
    assert cli("check", data, "--json", "--theta", "-9.5", "0.6").json["matches"] == ["optimum"]
    assert cli("check", data, "--json", "--theta", "-9.5", "0.600").json["matches"] == []


def test_one_step_with_a_doubled_gradient_is_named_with_its_fix(cli, data):
    # At θ = (-1, 0) the gradient is (-29, -2240).
    given = "--theta", "-0.9942", "0.4480", "--rate", "1/10000", "--steps", 1, "--start", "-1", 0
    status, out, err = cli("check", data, *given)
    assert status == 0 and out.startswith("double-gradient") and "Fix: " in out
    assert "\x1b" not in out + err


def test_bad_input_is_refused(cli, data):
    assert cli("check", data).status == 2
    assert cli("check", data, "--theta", 1, 2, "--rate", 0).status == 2
    assert cli("check", data, "--theta", 1, 2, 3).status == 1
    assert cli("check", data, "--theta", 1, 2, "--start", 1).status == 1
