"""Fit data that is spread over several machines. Needs: pip install "dask[dataframe,distributed]".

Each partition is reduced to its exact sums where it lives. Only those travel, and
they add up to the same bits however the rows were split.
"""

import dask
import dask.dataframe
import pandas
from dask.distributed import Client

import minilin


def fit_partitions(frame, **model):
    sums_of = dask.delayed(minilin.Sums.of)
    parts = [sums_of(partition, **model) for partition in frame.to_delayed()]
    return minilin.fit(sum(dask.compute(*parts)))


if __name__ == "__main__":
    rows, y = minilin.make_regression(20_000, theta=[4, 3, -2])
    table = pandas.DataFrame(rows, columns=["a", "b"]).assign(y=y)
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        print(fit_partitions(dask.dataframe.from_pandas(table, npartitions=8), y="y", x=["a", "b"]))
