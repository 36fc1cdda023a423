"""A graph's enclosure holds what the graph computes, exactly or in float32."""

from dataclasses import replace

import mpmath
import numpy as np
import pytest

from lengen_core.certificates.checker import arithmetic as sets
from lengen_core.certificates.checker.enclosure import Enclosure
from lengen_core.rnn.reading.graphs.cells import graph_of
from lengen_core.rnn.reading.graphs.graph import FUNCTIONS, Graph, Operation, Program

exact = np.vectorize(lambda x: mpmath.mpf(float(x)), otypes=[object])
mp_tanh = np.vectorize(mpmath.tanh, otypes=[object])


def mp_step(network, state, symbol):
    size, h = network.hidden, state[: network.hidden]
    driven = exact(network.weight_ih) @ exact(network.inputs[symbol]) + exact(network.bias_ih)
    recurrent = exact(network.weight_hh) @ h + exact(network.bias_hh)
    total = driven + recurrent
    if network.cell == "elman":
        return np.maximum(total, 0) if network.nonlinearity == "relu" else mp_tanh(total)
    gates = (1 + mp_tanh(total / 2)).reshape(-1, size) / 2
    if network.cell == "gru":
        new = mp_tanh(driven[2 * size :] + gates[0] * recurrent[2 * size :])
        return gates[1] * h + (1 - gates[1]) * new
    c = gates[1] * state[size:] + gates[0] * mp_tanh(total[2 * size : 3 * size])
    return np.concatenate([gates[3] * mp_tanh(c), c])


def holds(zonotope, value):
    return np.all((zonotope.low.ravel() <= value) & (value <= zonotope.high.ravel()))


def child(zonotope, index):
    return sets.Zonotope(*(array[:, index : index + 1] for array in zonotope))


def between(low, high):
    return sets.box(np.array([[low]], float), np.array([[high]], float))


def table(*rows):
    return Operation("table", (), (np.array(rows, float),))


def program(*operations, results=1):
    return Program(operations, (len(operations),) * results)


def graph(start, *step, head=None, roundings=4, **more):
    """The head reads the state, which is what the last operation of the step gives."""
    head = np.ones((1, len(start) + 1)) if head is None else np.array(head, float)
    programs = program(table(start)), program(*step, results=2)
    return Graph(("0", "1"), *programs, head, roundings, **more)


@pytest.mark.usefixtures("fifty_digits")
@pytest.mark.parametrize("width", [0, 0.3])
def test_steps_cuts_and_logits_enclose_exact_trajectories(draw_network, width):
    random = np.random.default_rng(2)
    network = draw_network(3, 0, 1.5, logits=2 if width else 1)
    model, n = Enclosure(graph_of(network)), len(network.start)
    low = random.uniform(-1, 1 - width, n)
    zonotope = between(low, low + width)
    state = exact(np.where(random.random(n) < 0.5, low, low + width))
    for symbol in (0, 1, 1):
        zonotope, features = (child(z, symbol) for z in model.step(sets.refresh(zonotope)))
        state = mp_step(network, state, symbol)
        heads = exact(network.head_weight) @ state[:3] + exact(network.head_bias)
        assert holds(zonotope, state)
        assert holds(model.difference(features, 1, np.array([0])), heads[-1] - heads[:-1].sum())
        pivot = random.integers(n)
        upper = state[pivot] > (zonotope.low + zonotope.high)[0, 0, pivot] / 2
        zonotope = child(sets.halve(zonotope, np.array([pivot])), int(upper))
        assert holds(zonotope, state)
    assert width or np.all(zonotope.high - zonotope.low < 1e-4)


@pytest.mark.parametrize("kind", FUNCTIONS)
def test_each_function_of_a_graph_is_the_one_enclosed(kind):
    after, _ = Enclosure(graph([0], Operation(kind, (0,)))).step(between([0.75], [0.75]))
    assert after.generators.shape == (1, 2, 1, 0)
    assert holds(after, FUNCTIONS[kind](0.75)) and np.all(after.high - after.low < 1e-5)


def test_the_worst_order_of_summation_stays_inside():
    # Each tiny term is lost against the leading 1, always in the same direction.
    weights = np.float32([1, *[0.99 * 2.0**-24] * 62, -1])
    assert np.cumsum(weights)[-1] == 0 < weights.astype(np.float64).sum()
    sums = Operation("affine", (0,), (np.tile(np.float64(weights), (64, 1)),), 64)
    after, _ = Enclosure(graph([1] * 64, sums)).step(between([1] * 64, [1] * 64))
    assert np.all(after.low <= 0)


def test_a_constant_is_held_as_it_is_and_as_float32_rounds_it():
    values = [0.1, 0.7]  # float32 rounds the first up and the second down
    single = np.float32(values).tolist()
    model = Enclosure(graph(values, table(values), empty=program(table(values))))
    assert np.array_equal(model.start, [[0.1, single[1]], [single[0], 0.7]])
    after, empty = child(model.step(between([0, 0], [0, 0]))[0], 1), model.empty()
    assert all(holds(z, np.array(value)) for z in (after, empty) for value in (values, single))
    assert [array.shape for array in empty] == [(1, 1, 2), (1, 1, 2, 1), *[(1, 1, 2)] * 4]
    assert not empty.generators.any()


def test_a_start_state_that_is_computed_is_enclosed_with_its_rounding():
    computed = program(table([0.5, -2]), Operation("tanh", (1,)))
    model = Enclosure(replace(graph([0, 0], Operation("tanh", (0,))), start=computed))
    expected = np.tanh([0.5, -2]) + np.array([[-1], [1]]) * 2.0**-20
    assert np.array(model.start) == pytest.approx(expected, abs=1e-9)


def test_entries_are_taken_with_their_generators_from_the_state_and_from_each_symbols_row():
    picked = Operation("take", (0, 1), (np.array([1, 3, 0]),))
    model = Enclosure(graph([0, 0, 0], table([7], [8]), picked))
    for radius in (1, 2):  # what is kept from one call must not depend on the state
        state = sets.refresh(between([0, 0, 0], [2 * radius, 4 * radius, 0]))
        after, _ = model.step(state)
        centres = [[[2 * radius, symbol, radius] for symbol in (7, 8)]]
        assert after.centre.tolist() == centres
        generators = radius * np.array([[[[0, 2, 0], [0, 0, 0], [1, 0, 0]]] * 2])
        assert after.generators == pytest.approx(generators, abs=1e-8)


def mixing(start, new, *after):
    """h becomes z h + (1 - z) new, for z = sigmoid(h). Value 2 is `new`, and 3 the mix."""
    return graph(start, Operation("sigmoid", (0,)), new, Operation("mix", (1, 0, 2)), *after)


SWAP = Operation("take", (3,), (np.array([1, 2, 0]),))
SMALL = {
    "a mix with a tanh": (mixing([1, -1, 1.5], Operation("tanh", (0,))), [1, 1, 0]),
    "a mix with a sigmoid": (mixing([1, -1, -1.5], Operation("sigmoid", (0,))), [1, 1, 0]),
    "a mix with an exp": (mixing([0, 0, 0], Operation("exp", (0,))), [0, 0, 0]),
    "a mix with a table": (mixing([0, 0, 0], table([1, 0, -1.5], [-1, 1.5, 0])), [1, 0, 0]),
    "a mix with a product": (mixing([1, -1, 2], Operation("multiply", (0, 1))), [1, 1, 0]),
    "a mix with a sum": (
        mixing([0, 0, 0], Operation("affine", (0,), (np.eye(3),), 4)),
        [0, 0, 0],
    ),
    "a large entry that is passed round": (
        mixing([0, 0, 2], Operation("tanh", (0,)), SWAP),
        [0, 0, 0],
    ),
}


@pytest.mark.parametrize("name", SMALL)
def test_only_what_always_stays_in_the_unit_interval_is_cut_back_to_it(name):
    given, small = SMALL[name]
    model = Enclosure(given)
    assert model.small.tolist() == small
    after, _ = model.step(between([-9] * 3, [9] * 3))
    assert np.all(np.where(small, (after.low == -1) & (after.high == 1), after.low < -8))
    assert np.all(np.where(small, True, after.high > 8))


def test_a_map_to_fewer_entries_is_not_small_either():
    narrow = Operation("affine", (0,), (np.ones((1, 2)),), 4)
    both = Operation("take", (1, 2), (np.array([0, 1]),))
    assert Enclosure(graph([0, 0], narrow, Operation("tanh", (0,)), both)).small.tolist() == [0, 1]


HEAD = [[2, -1, 0.5], [2.5, 3, -4], [-1, 0.25, 7]]


def test_a_difference_of_logits_allows_each_of_the_two_its_roundings():
    model = Enclosure(graph([0, 0], table([0, 0]), head=HEAD, roundings=1000))
    point = np.array([3.0, -5, 1])
    logits, lost = np.array(HEAD) @ point, 1000 * 1.01 * 2.0**-24 * np.abs(HEAD) @ np.abs(point)
    found = model.difference(between(point[:2], point[:2]), 1, np.array([0, 2]))
    lowest, highest = (logits - lost)[1] - (logits + lost), (logits + lost)[1] - (logits - lost)
    assert holds(found, lowest[::2]) and holds(found, highest[::2])
    assert (found.high - found.low).ravel() == pytest.approx((highest - lowest)[::2], abs=1e-7)


@pytest.mark.parametrize(
    ("rows", "leads"),
    [
        (1, [np.inf, -2.5, -0.5, -np.inf, -np.inf]),
        (2, [np.inf, 0, -4.5, -np.inf, -np.inf]),
        (3, [np.inf, -7.75, -11, 3.5, -np.inf]),
    ],
)
def test_the_lead_is_the_least_over_the_set_and_the_other_classes(rows, leads):
    model = Enclosure(graph([0, 0], table([0, 0]), head=HEAD[:rows], margin=0.125))
    features = sets.box(np.zeros((5, 1, 2)), np.ones((5, 1, 2)))
    found = model.lead(features, np.arange(-1, 4))
    assert found == pytest.approx(np.array(leads) - 0.125, abs=1e-4)


def test_each_set_has_a_lead_of_its_own():
    model, points = Enclosure(graph([0, 0], table([0, 0]), head=HEAD)), np.eye(2)[:, None]
    assert model.lead(sets.box(points, points), np.full(2, 2)) == pytest.approx([3.5, 7.75], 1e-4)


def test_what_is_out_of_range_is_refused():
    still, huge = table([0]), 2.0**50
    Enclosure(graph([0], still, roundings=2**14))
    for given in (
        graph([0], still, roundings=2**14 + 1),
        graph([0], still, head=[[-huge, 0]] * 2),
        graph([0], table([-huge])),
    ):
        with pytest.raises(sets.OutOfRange):
            Enclosure(given)
    twins = Enclosure(graph([0], still, head=[[0, huge / 2]] * 2))  # their difference is small
    with pytest.raises(sets.OutOfRange):
        twins.difference(between([0], [0]), 1, np.array([0]))
