"""Linear programs for the objectives that add up field by field.

Only a strategy's *marginals* matter to those: the chance of each amount on each field. A plan is a
path through a graph whose nodes are (fields filled, units spent), so the marginals that a player
can really have are those of a unit flow. A *relaxed* player instead needs to meet the budget only
on average, which takes far fewer variables.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solver.special.blotto.contest import Contest, Mixture, mixture_of
from solver.support.linear_programs import Floats, Indices, Program
from solver.support.watch import Watch

Amounts = NDArray[np.bool_]
"""``[field, amount]``: whether a player may put that many units there."""

_NO_FLOW = 1e-13


class Edges(NamedTuple):
    """Each edge puts ``amount`` on ``field``, with ``spent`` gone on the fields before."""

    field: Indices
    spent: Indices
    amount: Indices


def relaxed_marginals(contest: Contest, watch: Watch) -> Floats | None:
    """The first player's best marginals if both players are relaxed."""
    program, anything = Program(), np.ones((contest.fields, contest.units + 1), bool)
    marginals = _face_relaxed_opponent(program, contest, anything)
    program.add(program.constraints(contest.fields, 1, low=1), marginals, 1)
    program.add(program.constraints(1, low=contest.units), marginals, np.arange(anything.shape[1]))
    solution = program.maximise("simplex", watch)
    return solution.values[marginals] if solution else None


def against_relaxed(contest: Contest, amounts: Amounts, watch: Watch) -> Mixture | None:
    """The best real strategy against a relaxed opponent. With many fields it is often optimal."""
    program, edges = Program(), _edges(amounts)
    marginals = _face_relaxed_opponent(program, contest, amounts)
    flow = _require_flow(program, marginals, edges)
    solution = program.maximise("ipm", watch)
    return _paths(edges, solution.values[flow]) if solution else None


def equilibrium_within(
    contest: Contest, own: Amounts, other: Amounts, watch: Watch
) -> tuple[Mixture, Mixture] | None:
    """Both players' optimal strategies, if each keeps to these amounts.

    The opponent's best reply is a shortest path, so its length is the largest *potential* at the
    last node that no edge contradicts. The duals of those constraints are the opponent's flow.
    """
    program, edges, replies = Program(), _edges(own), _edges(other)
    marginals, sums = _tabulate_payoffs(program, contest, own, other, high=0)
    flow = _require_flow(program, marginals, edges)
    lengths = program.variables(*other.shape, floor=-np.inf)
    program.add(sums, lengths, -1)
    inner = program.variables(contest.fields, other.shape[1], floor=-np.inf)
    last = program.variables(1, other.shape[1], floor=-np.inf)
    last[0, -1] = program.variables(gain=1, floor=-np.inf)
    potentials = np.vstack([inner, last])
    program.add(program.constraints(1), potentials[0, 0], 1)
    steps = program.constraints(len(replies.field), high=np.inf)
    program.add(steps, potentials[replies.field, replies.spent], 1)
    program.add(steps, lengths[replies.field, replies.amount], 1)
    program.add(steps, potentials[replies.field + 1, replies.spent + replies.amount], -1)
    if not (solution := program.maximise("ipm", watch)):
        return None
    return _paths(edges, solution.values[flow]), _paths(replies, abs(solution.duals[steps]))


def _tabulate_payoffs(
    program: Program, contest: Contest, own: Amounts, other: Amounts, high: float
) -> tuple[Indices, Indices]:
    """The marginals, and sums that start with what they win against each amount on each field."""
    marginals, sums = program.variables(*own.shape), program.constraints(*other.shape, high=high)
    weights = contest.weights / (contest.weights.max() or 1)
    for field, weight in enumerate(weights):
        ours, theirs = np.flatnonzero(own[field])[:, None], np.flatnonzero(other[field])
        program.add(
            sums[field, theirs], marginals[field, ours], weight * contest.duel(ours, theirs)
        )
    return marginals, sums


def _face_relaxed_opponent(program: Program, contest: Contest, amounts: Amounts) -> Indices:
    """Lagrangian relaxation: the opponent pays a price a unit, and treats each field by itself."""
    anything = np.ones((contest.fields, contest.opponent_units + 1), bool)
    marginals, sums = _tabulate_payoffs(program, contest, amounts, anything, high=np.inf)
    price = program.variables(gain=-contest.opponent_units, floor=-np.inf)
    program.add(sums, price, np.arange(anything.shape[1]))
    program.add(sums, program.variables(contest.fields, 1, gain=1, floor=-np.inf), -1)
    return marginals


def _require_flow(program: Program, marginals: Indices, edges: Edges) -> Indices:
    """Make the marginals those of a unit flow along the edges. Returns the flow's variables."""
    flow, uses = program.variables(len(edges.field)), program.constraints(*marginals.shape)
    program.add(uses[edges.field, edges.amount], flow, 1)
    program.add(uses, marginals, -1)
    balances = program.constraints(len(marginals) + 1, marginals.shape[1])
    balances[0, 0], balances[-1, -1] = program.constraints(low=1), program.constraints(low=-1)
    program.add(balances[edges.field, edges.spent], flow, 1)
    program.add(balances[edges.field + 1, edges.spent + edges.amount], flow, -1)
    return flow


def _edges(amounts: Amounts) -> Edges:
    """The edges on some path that spends the whole budget, from the last field to the first."""
    totals = np.arange(amounts.shape[1])
    reached = [totals == 0]
    for allowed in amounts[:-1]:
        reached.append(np.convolve(reached[-1], allowed)[: len(totals)])
    onward, layers = totals[-1:], []
    for field in reversed(range(len(amounts))):
        leads_on = np.isin(totals[:, None] + totals, onward)
        spent, amount = np.nonzero(reached[field][:, None] & amounts[field] & leads_on)
        layers.append((np.full_like(spent, field), spent, amount))
        onward = np.unique(spent)
    return Edges(*map(np.concatenate, zip(*layers, strict=True)))


def _paths(edges: Edges, flow: Floats) -> Mixture:
    """Split a flow into plans, each time along the fullest edges."""
    leaving: dict[tuple[int, int], list[int]] = {}
    for edge in np.flatnonzero(flow > _NO_FLOW).tolist():
        leaving.setdefault((edges.field[edge], edges.spent[edge]), []).append(edge)
    left, fields, plans, masses = flow.copy(), edges.field[0] + 1, [], []
    while max(left[leaving[0, 0]]) > _NO_FLOW:
        path, node = [], (0, 0)
        while choices := [edge for edge in leaving.get(node, ()) if left[edge] > 0]:
            path.append(max(choices, key=left.__getitem__))
            node = node[0] + 1, node[1] + edges.amount[path[-1]]
        mass = left[path].min()
        left[path] -= mass
        if len(path) == fields:  # Or else it is rounding error that leads nowhere.
            plans.append(edges.amount[path])
            masses.append(mass)
    return mixture_of(np.array(plans), np.array(masses))
