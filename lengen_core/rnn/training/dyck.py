"""Dyck-2, balanced brackets of two kinds: a task that is not an automaton."""

import torch
from torch import Tensor

from lengen_core.errors import InputError
from lengen_core.languages.alphabets import BRACKETS
from lengen_core.rnn.training.samplers import Sampler


class Dyck2:
    """Even words are balanced and odd ones are one substitution from balanced, so never are.

    A balanced word is a random walk that opens or closes with equal chance wherever both are
    possible. The last prefix's label is the only one given: train with the loss `last`.
    """

    alphabet: tuple[str, ...] = BRACKETS

    def accepts(self, word: str) -> bool:
        """The plain definition, which the sampler is tested against."""
        while (shorter := word.replace("()", "").replace("[]", "")) != word:
            word = shorter
        return not word

    def sampler(self, length: int, device: torch.device) -> Sampler:
        """Words of an even `length`."""
        if length % 2:
            raise InputError(f"balanced words have even length, not {length}")

        def sample(draws: Tensor) -> tuple[Tensor, Tensor]:
            coins = (draws * 2**24).long()  # bit 0 opens, bit 1 is the kind, the rest edit
            depth = torch.zeros_like(coins[:, :1])
            stack, steps = torch.zeros_like(coins), []
            for t, coin in enumerate(torch.split(coins, 1, dim=1)):
                opens = (depth == 0) | ((coin & 1 == 1) & (depth < length - t))
                stack.scatter_(1, depth, coin & 2)
                depth = torch.where(opens, depth + 1, depth - 1)
                steps.append(torch.where(opens, coin & 2, stack.gather(1, depth) + 1))
            edited = torch.arange(draws.shape[2], device=device) % 2 == 1
            place = torch.arange(length, device=device)[:, None] == (coins[:, :1] >> 2) % length
            shift = (place & edited) * (1 + (coins[:, 1:2] >> 2) % 3)
            return (torch.cat(steps, 1) + shift) & 3, (~edited).expand_as(coins)

        return sample
