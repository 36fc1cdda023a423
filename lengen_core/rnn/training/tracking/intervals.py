"""A cell's step on boxes, for NumPy or PyTorch."""

from types import ModuleType
from typing import Any


def step(xp: ModuleType, cell: str, centre: Any, radius: Any, drive: Any) -> list[tuple[Any, Any]]:
    """The centre and radius of h, and of what is carried, after each transition.

    Boxes are (..., sources, blocks, H) and drives (..., kinds, gates, H); results are
    (..., transitions, H). Each bound is the cell's value at one corner of the box.
    """

    def of(block: int, sign: Any) -> Any:
        return centre[..., None, block, :] + sign * radius[..., None, block, :]

    def driven(block: int, sign: Any) -> Any:
        return of(block, sign) + drive[..., None, :, block, :]

    def gate(block: int, side: int, factor: Any) -> Any:
        return 0.5 + 0.5 * xp.tanh(0.5 * driven(block, side * xp.sign(factor)))

    def bound(side: int) -> tuple[Any, ...]:
        if cell == "elman":
            return (xp.tanh(driven(0, side)),)
        if cell == "gru":
            recurrent, old = of(2, side), of(3, side)
            new = xp.tanh(drive[..., None, :, 2, :] + gate(0, side, recurrent) * recurrent)
            h = new + gate(1, side, old - new) * (old - new)
            return h, h
        new, old = xp.tanh(driven(2, side)), of(4, side)
        c = gate(0, side, new) * new + gate(1, side, old) * old
        return gate(3, side, c) * xp.tanh(c), c

    shape = (*centre.shape[:-3], -1, centre.shape[-1])
    return [
        (((high + low) / 2).reshape(shape), ((high - low) / 2).reshape(shape))
        for low, high in zip(bound(-1), bound(1), strict=True)
    ]


def image(xp: ModuleType, after: list[tuple[Any, Any]], recurrent: Any) -> tuple[Any, Any]:
    """The results of `step` as boxes, (..., transitions, blocks, H)."""
    weight = recurrent.reshape(*recurrent.shape[:-2], -1)
    centre, radius = (
        xp.concatenate([h @ w, *carried], -1).reshape(*h.shape[:-1], -1, h.shape[-1])
        for (h, *carried), w in zip(zip(*after, strict=True), (weight, abs(weight)), strict=True)
    )
    return centre, radius
