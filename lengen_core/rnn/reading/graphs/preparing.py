"""Making a module traceable without changing what it computes."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize, prune
from torch.nn.utils.spectral_norm import SpectralNorm
from torch.nn.utils.weight_norm import WeightNorm
from torch.overrides import TorchFunctionMode

from lengen_core.exporting import on_cpu
from lengen_core.rnn.reading.adapters import logits_of

_LAYERS = ("rnn_tanh", "rnn_relu", "gru", "lstm")


class Traceable(nn.Module):
    """A copy on the CPU that gives only the logits.

    A weight that is worked out from others, by a parametrisation or by pruning, keeps the value
    that it has now.
    """

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module, self.fixed = on_cpu(module), False
        parts: list[Any] = list(self.module.modules())
        for part in parts:
            for name in list(part.parametrizations) if parametrize.is_parametrized(part) else ():
                part.parametrizations[name], self.fixed = _Fixed(getattr(part, name)), True
            for key, hook in list(part._forward_pre_hooks.items()):
                if isinstance(hook, WeightNorm | SpectralNorm | prune.BasePruningMethod):
                    hook.remove(part)
                    del part._forward_pre_hooks[key]
                    self.fixed = True
            if isinstance(part, nn.RNNBase):
                part._init_flat_weights()

    def forward(self, words: Tensor) -> Tensor:
        with _Mended(), Unpacked():
            return logits_of(self.module(words))


class _Fixed(nn.Module):
    def __init__(self, value: Tensor) -> None:
        super().__init__()
        self.value = nn.Parameter(value.detach().clone())

    def forward(self) -> Tensor:
        return self.value


class _Mended(TorchFunctionMode):
    """`tensor.data` would leave the trace, so it is read as `tensor.detach()`.

    Older PyTorch traces an LSTM's last states with an axis of size 1 that a real run does not give.
    """

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__name__", "") == "__get__" and func.__self__.__name__ == "data":
            return args[0].detach()
        if func is torch.lstm and not isinstance(args[1], Tensor):
            states, *last = func(*args, **(kwargs or {}))
            return states, *map(Tensor.view_as, last, args[1])
        return func(*args, **(kwargs or {}))


class Unpacked(TorchFunctionMode):
    """Packing words that all have the full length only reshapes them. That they do is asserted."""

    def __init__(self) -> None:
        super().__init__()
        self._packed: list[tuple[Tensor, int, int]] = []
        """Each `batch_sizes` that was given out, with its time and its batch."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = getattr(func, "__name__", "")
        if name == "_pack_padded_sequence":
            data = args[0].transpose(0, 1) if args[2] else args[0]
            time, batch = data.shape[:2]
            torch._assert_async((args[1].view(batch) == time).all())
            self._packed.append((torch.full((time,), batch, device="cpu"), time, batch))
            return data.flatten(0, 1), self._packed[-1][0]
        for sizes, time, batch in self._packed:
            if name == "__getitem__" and args[0] is sizes and type(args[1]) is int:
                return batch
            if name in _LAYERS and args[1] is sizes:
                states, *last = func(args[0].unflatten(0, (time, batch)), *args[2:], False)
                return states.flatten(0, 1), *last
            if name == "_pad_packed_sequence" and args[1] is sizes and args[4] == time:
                data, lengths = args[0].unflatten(0, (time, batch)), sizes.new_full((batch,), time)
                return data.transpose(0, 1) if args[2] else data, lengths
        return func(*args, **(kwargs or {}))
