"""Work on a Dask cluster."""

import psutil
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier

from csviz.cli.workers import on_cluster
from csviz.evaluation.parallel import map_in_parallel
from tests.evaluation.cluster import LOOPBACK, loopback_cluster


def forest_votes(seed):
    X, y = make_classification(60, random_state=seed)
    forest = RandomForestClassifier(20, n_jobs=-1, random_state=seed).fit(X, y)
    return forest.predict(X).tolist()


def test_each_fit_is_one_task_however_many_trees_it_has():
    seeds = [(0,), (1,), (2,)]
    with loopback_cluster() as cluster, on_cluster(cluster.scheduler_address):
        votes = list(map_in_parallel(forest_votes, seeds, jobs=1))
        tasks = sum(worker.state.executed_count for worker in cluster.workers.values())
        listening = [one.laddr.ip for one in psutil.Process().net_connections() if one.status == psutil.CONN_LISTEN]
    assert tasks == len(seeds)
    assert votes == [forest_votes(*seed) for seed in seeds]
    assert set(listening) == {LOOPBACK}
