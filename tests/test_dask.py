import runpy
from pathlib import Path

import pytest

import minilin


def test_a_cluster_gets_the_bits_of_one_pass_whatever_the_partitioning():
    distributed = pytest.importorskip("dask.distributed")
    import dask.dataframe
    import pandas

    example = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "dask_sums.py"))
    rows, y = minilin.make_regression(3000, 2)
    table = (
        pandas.DataFrame(rows, columns=["a", "b"]).assign(y=y).sort_values("a", ignore_index=True)
    )
    table["g"] = pandas.Categorical(["p"] * 1000 + ["q"] * 2000)
    model = {"y": "y", "x": ["a", "b", "g"], "degree": 2}
    wanted = minilin.fit(table[table.a > -0.5], backend="pure", **model).to_dict()
    with distributed.Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ):
        for parts in 1, 3, 17:
            frame = dask.dataframe.from_pandas(table, npartitions=parts)
            assert example["fit_partitions"](frame[frame.a > -0.5], **model).to_dict() == wanted
