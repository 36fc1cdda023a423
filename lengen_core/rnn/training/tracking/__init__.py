"""Training a network to track an automaton's state, for the worst case in a box.

No words are drawn. Each state q has a box, learned with the weights, for all that the next step
reads of the hidden state: W_hh h, and the h of a GRU or the c of an LSTM. An epoch takes every
transition q -a-> r once. It widens the box of q by the recipe's `noise`, and bounds each unit after
the symbol a. The losses, each a mean over transitions, are:

``output``
    Cross-entropy of the class of r, at the worst logits within those bounds.
``state``
    The same for a second head, which names r itself.
``containment``
    The mean square of how far the bounds reach outside the box of r.

If boxes contain their images and the worst logits are right, induction covers every word. Training
stops once `intervals.is_closed` finds such boxes. The second head and the boxes are then dropped.
"""
