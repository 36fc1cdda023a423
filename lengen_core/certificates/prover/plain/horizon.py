"""The search for a proof up to some length, where the state drifts and there is no invariant.

The boxes come in layers, one every few symbols. A layer holds all that the last one can reach, in a
few boxes for each tag, and the horizon is the last length before a logit is in doubt.
"""

import math
from contextlib import suppress

import numpy as np

from lengen_core.certificates.budget import Budget
from lengen_core.certificates.checker import arithmetic as sets
from lengen_core.certificates.checker.certificate import Box, Certificate
from lengen_core.certificates.product import Array, Integers
from lengen_core.certificates.prover import checked
from lengen_core.certificates.prover.plain.stepping import Stepper
from lengen_core.certificates.question import Subject
from lengen_core.deadlines import OutOfTime

_FURTHEST = 10_000
_MOST_BOXES = 20_000
_BRANCHES = 16


def prove(subject: Subject, longest: float, seconds: float) -> Certificate | None:
    """The greatest horizon, no more than `longest`, that is found and checked within `seconds`."""
    whole, search = Budget(timeout=seconds), Budget(timeout=0.6 * seconds)
    longest, length, boxes = int(min(longest, _FURTHEST)), 0, list[Box]()
    with suppress(sets.OutOfRange, OutOfTime):
        stepper = Stepper(subject, search)
        for per_tag in (1, 4, 16, 64, 256, 1024):
            found = _layers(stepper, per_tag, longest)
            length, boxes = found if found[0] > length else (length, boxes)
            if length == longest or len(found[1]) > _MOST_BOXES or not search.left:
                break
    proof = length >= max(subject.min_length, 1) and checked(subject, boxes, whole, length)
    return proof if isinstance(proof, Certificate) else None


def _layers(stepper: Stepper, per_tag: int, longest: int) -> tuple[int, list[Box]]:
    symbols, boxes, age = stepper.symbols, list[Box](), 0
    deepest = min(stepper.deepest, max(1, int(math.log(_BRANCHES + 0.5, max(symbols, 2)))))
    tags, (low, high) = np.zeros(1, int), (corner[None] for corner in stepper.model.start)
    while age < longest and len(boxes) <= _MOST_BOXES and stepper.budget.left:
        hidden, after, depth = sets.box(low[:, None], high[:, None]), tags, 0
        with suppress(OutOfTime):
            while depth < min(deepest, longest - age):
                *moved, right = stepper.read(hidden, after)
                if not right.all():
                    break
                (hidden, after), depth = moved, depth + 1  # type: ignore[assignment]
        if not depth:
            break
        corners = stepper.corners(hidden, after)
        group = _groups(stepper.metric.place(np.mean(corners, axis=0)), after, per_tag)
        leaves = (len(boxes) + len(tags) + group).reshape(len(tags), -1).tolist()
        for tag, first, last, row in zip(tags, low, high, leaves, strict=True):
            ends = {(word, depth): leaf for word, leaf in enumerate(row)}
            boxes.append(stepper.box(tag, first, last, ends, age))
        order = np.argsort(group, kind="stable")
        starts = np.unique(group[order], return_index=True)[1]
        low = np.minimum.reduceat(corners[0][order], starts)
        high = np.maximum.reduceat(corners[1][order], starts)
        tags, age = after[order][starts], age + depth
        if depth < deepest:
            break
    return age, boxes


def _groups(points: Array, tags: Integers, per_tag: int) -> Integers:
    """A number for each point's group: those of a tag, halved across their widest spread."""
    group = np.unique(tags, return_inverse=True)[1]
    for _ in range(per_tag.bit_length() - 1):
        least, most = np.full((2, group.max() + 1, points.shape[1]), [[[np.inf]], [[-np.inf]]])
        np.minimum.at(least, group, points)
        np.maximum.at(most, group, points)
        pivot = (most - least).argmax(1)[group]
        upper = points[np.arange(len(points)), pivot] > (least + most)[group, pivot] / 2
        group = np.unique(2 * group + upper, return_inverse=True)[1]
    return group
