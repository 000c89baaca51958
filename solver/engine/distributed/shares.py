"""Labelling on a Dask cluster: each task gives a share of the states to its worker's labeller."""

from concurrent.futures import Future, wait
from typing import Any

import numpy as np

from games.base.contract import State
from solver.db import store
from solver.engine.distributed.cluster import Remote, Stop, new_stop, set_stop
from solver.engine.labeller import Labeller
from solver.graph.findings import Findings, joined
from solver.support.cluster.connecting import connect, submit
from solver.support.watch import Watch

_SHARES, _MAX_A_SHARE = 256, 20_000
_TICK = 0.1


def label_on_cluster(
    cluster: Any, remote: Remote, states: State, all_moves: bool, watch: Watch
) -> Findings:
    count = len(states)
    shares = np.array_split(states, max(1, min(count, _SHARES), count // _MAX_A_SHARE))
    with connect(cluster, store.finished_in_cache()) as client:
        running, stop = list[Future[Findings]](), new_stop()
        watch.unit, watch.report = "tasks", lambda: (sum(each.done() for each in running), "")

        def await_all() -> None:
            for each in running:
                while not watch.stopped and not wait([each], _TICK).done:
                    pass
                each.result(0)

        try:
            for share in shares:
                running.append(submit(client, _label_share, remote, share, all_moves, stop))
            watch.run(await_all)
        except BaseException:
            set_stop(client, stop)
            client.cancel([vars(each)["task"] for each in running])
            raise
    return joined([each.result() for each in running])


def _label_share(remote: Remote, states: State, all_moves: bool, stop: str) -> Findings:
    labeller, watch = remote.keep(Labeller), Watch(stop=Stop(stop, is_shared=True))
    return watch.run(lambda: labeller.label(states, all_moves, watch))
