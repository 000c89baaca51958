"""Labelling on a Dask cluster, a share of the positions to a task."""

from concurrent.futures import Future, wait
from typing import Any

import numpy as np

from games.base.contract import Game, State
from games.base.errors import InputError
from solver.engine.distributed.cluster import Remote, Stop, connect, new_stop, set_stop, submit
from solver.engine.distributed.jobs import Equipment
from solver.support.watch import Watch
from solver.tools.labelling.inputs import Batch
from solver.tools.labelling.labeller import Findings, Labeller, joined

_SHARES, _MAX_A_SHARE = 256, 20_000
_TICK = 0.1


def label_on_cluster(
    cluster: Any, game: Game, batch: Batch, equipment: Equipment, all_moves: bool, watch: Watch
) -> tuple[Findings, int]:
    if game.repetition:
        raise InputError(f"{game.name} has a repetition rule, so it is labelled without a cluster")
    remote, count = Remote(game, equipment), len(batch.states)
    shares = np.array_split(batch.states, max(1, min(count, _SHARES), count // _MAX_A_SHARE))
    with connect(cluster) as client:
        running, stop = list[Future[tuple[Findings, int]]](), new_stop()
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
    findings, nodes = zip(*(each.result() for each in running), strict=True)
    return joined([*findings]), sum(nodes)


def _label_share(remote: Remote, states: State, all_moves: bool, stop: str) -> tuple[Findings, int]:
    labeller, watch = remote.keep(Labeller), Watch(stop=Stop(stop, is_shared=True))
    return watch.run(lambda: labeller.label(states, all_moves, watch))
