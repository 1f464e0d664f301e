import pytest


@pytest.fixture(params=["pure", "numpy"])
def backend(request):
    if request.param == "numpy":
        pytest.importorskip("numpy")
    return request.param
