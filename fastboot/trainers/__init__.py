"""The algorithms that train a network.

A trainer holds only settings, and never changes. Give one to a learner, as in ``Learner(trainer=AdamW())``. A learner
that names none gets `LBFGS`, or `Genetic` if its objective has no gradient.

=================== ======================================================== ===========================================
Trainer             Method                                                   Use it
=================== ======================================================== ===========================================
`LBFGS`             Limited-memory BFGS on all rows                          For most small networks
`AdamW`             Adam on mini-batches, with dropout and averaged weights  For deep networks and long tables
`ConjugateGradient` Polak-Ribiere directions on all rows                     To follow Dupret and Koda (2000)
`Backprop`          Gradient descent with momentum                           For classic back-propagation
`NoiseReaction`     A gradient that is estimated from the reaction to noise  To train with no backward pass
`Genetic`           A genetic search over the weights                        For a measure that has no gradient
`EarlyStopping`     Another trainer, watched on validation rows              To stop before a network overfits
=================== ======================================================== ===========================================

The searches of `fastboot.structure`, which choose, grow or prune a network, are trainers too. Every trainer runs afresh
inside each resample, on the rows that the resample drew, and never sees its held-out rows. Each network stops on its
own, and `Fits.status` says why.

`LBFGS`, `ConjugateGradient`, `Backprop` and `NoiseReaction` start from uniform random weights, in a range after Glorot
and Bengio (2010), and from output biases that give the classes their shares.

.. rubric:: Validation rows

`EarlyStopping` and the searches for a structure set some of the drawn rows aside, to judge networks that are trained on
the rest.

- The split is made inside the drawn rows, so the held-out rows have no influence at all on a network.
- All draws of a row stay on one side. So does each of the `groups`, and so do identical rows that `copies` keeps
  together. If the table repeats its subjects in other ways, give `groups`.
- The split is stratified by class, or by quartile of a quantity. A class with two or more rows is on both sides, and a
  class with one is trained on. A resample of a single row or group is judged on itself.
- Validation rows count as they were drawn, whatever the learner's `proportions`, and outputs are corrected for the
  class mix. With the learner's `size`, or a scheme that draws to a mix, the drawn rows are already at that mix, and are
  judged at it.
- Decisions follow the learner's `decision`, and any tuned threshold is chosen on the rows that are trained on. So if
  the measure needs a tuned threshold, as "precision, recall>=0.9" does, give it as the learner's `decision` or
  `objective` too.

References
----------
Dupret, G. and Koda, M. (2000). Bootstrap re-sampling and cross-validation for neural network learning.

Glorot, X. and Bengio, Y. (2010). Understanding the difficulty of training deep feedforward neural networks.
"""

from fastboot.trainers._early_stopping import EarlyStopping
from fastboot.trainers._evaluator import Evaluator, fitness
from fastboot.trainers._genetic import Genetic, default_trainer
from fastboot.trainers._gradient import LBFGS, AdamW, Backprop, ConjugateGradient, NoiseReaction
from fastboot.trainers._nsga import pareto_set, search_front
from fastboot.trainers._operators import are_biases, breed, counts_weights, random_population
from fastboot.trainers._trainer import Assignment, Trained, Trainer, train_specs
from fastboot.trainers._validation import ValidatedTrainer, ValidationRows

__all__ = [
    "LBFGS",
    "AdamW",
    "Backprop",
    "ConjugateGradient",
    "EarlyStopping",
    "Genetic",
    "NoiseReaction",
    "Trainer",
]
