"""How an agent turns a gradient into a step, in plain numpy. This file defines the solvers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from gamelearn._utils.checks import check_real
from gamelearn._utils.typing import Array


class SolverState(NamedTuple):
    """What a solver keeps between steps. It is all zeros at birth, and is changed in place.

    Attributes
    ----------
    vectors : ndarray of float32 of shape (n_vectors, n_weights)
    scalars : ndarray of shape (n_scalars,)
    """

    vectors: Array
    scalars: Array


class Solver(ABC):
    """A rule of learning. Subclass it to train by your own, in the numpy engine.

    Attributes
    ----------
    n_vectors, n_scalars : int
        How many numbers an agent keeps for each weight, and how many besides.
    default_learning_rate : float
    """

    default_learning_rate: ClassVar[float] = 0.01
    n_vectors: ClassVar[int] = 0
    n_scalars: ClassVar[int] = 0

    @abstractmethod
    def step(self, gradient: Array, state: SolverState, learning_rate: float) -> Array:
        """Return what to add to one agent's flat weights, given the gradient of one play."""


@dataclass(frozen=True)
class PlainSteps(Solver):
    """The paper's rule."""

    def step(self, gradient: Array, state: SolverState, learning_rate: float) -> Array:
        """Go down the gradient."""
        return -learning_rate * gradient


@dataclass(frozen=True)
class Momentum(Solver):
    """Plain steps, each with the share ``momentum`` of the last one added."""

    momentum: float
    n_vectors: ClassVar[int] = 1

    def step(self, gradient: Array, state: SolverState, learning_rate: float) -> Array:
        """Go down the gradient, and on along the last step."""
        (carried,) = state.vectors
        step = carried - learning_rate * gradient
        carried[:] = self.momentum * step
        return step


@dataclass(frozen=True)
class Adam(Solver):
    """Scale each weight's step by the usual size of its gradient (Kingma and Ba 2015).

    Parameters
    ----------
    beta_1, beta_2 : float, default=0.9 and 0.999
        How much of the running means of the gradient, and of its square, each play keeps.
    epsilon : float, default=1e-8
    """

    beta_1: float = 0.9
    beta_2: float = 0.999
    epsilon: float = 1e-8
    default_learning_rate: ClassVar[float] = 0.001
    n_vectors: ClassVar[int] = 2
    n_scalars: ClassVar[int] = 1

    def __post_init__(self) -> None:
        check_real(self.beta_1, "beta_1", 0, 1, ends="[)")
        check_real(self.beta_2, "beta_2", 0, 1, ends="[)")
        check_real(self.epsilon, "epsilon", 1e-12)

    def step(self, gradient: Array, state: SolverState, learning_rate: float) -> Array:
        """Divide the gradient's running mean by its running root mean square."""
        mean, square = state.vectors
        state.scalars[0] += 1
        n_steps = float(state.scalars[0])
        mean += (1 - self.beta_1) * (gradient - mean)
        square += (1 - self.beta_2) * (gradient**2 - square)
        unbiased_mean = mean / (1 - self.beta_1**n_steps)
        unbiased_square = square / (1 - self.beta_2**n_steps)
        return -learning_rate * unbiased_mean / (np.sqrt(unbiased_square) + self.epsilon)


@dataclass(frozen=True)
class VariableStep(Solver):
    """Lengthen the steps while they keep their direction, and shorten them when they turn back.

    This is our reading of the variable step size in appendix B.3 of Spiliopoulos (2008); see
    :ref:`solvers`.

    Parameters
    ----------
    adaptation : float, default=0.001
        After each play the step size is multiplied by ``exp(adaptation * cosine)``, for the cosine
        between the gradient and the running mean of the earlier ones.
    smoothing : float, default=0.9
        How much of that running mean each play keeps.
    max_factor : float, default=10
        The step size stays within this factor of the learning rate.
    """

    adaptation: float = 0.001
    smoothing: float = 0.9
    max_factor: float = 10.0
    n_vectors: ClassVar[int] = 1
    n_scalars: ClassVar[int] = 1

    def __post_init__(self) -> None:
        check_real(self.adaptation, "adaptation", 0)
        check_real(self.smoothing, "smoothing", 0, 1, ends="[)")
        check_real(self.max_factor, "max_factor", 1)

    def step(self, gradient: Array, state: SolverState, learning_rate: float) -> Array:
        """Adapt the step size, and go down the gradient."""
        (mean,) = state.vectors
        lengths = np.sqrt(float(gradient @ gradient) * float(mean @ mean))
        cosine = float(gradient @ mean) / lengths if lengths > 0 else 0.0
        limit = np.log(self.max_factor)
        log_factor = np.clip(state.scalars[0] + self.adaptation * cosine, -limit, limit)
        state.scalars[0] = log_factor
        mean += (1 - self.smoothing) * (gradient - mean)
        return -learning_rate * float(np.exp(log_factor)) * gradient


@dataclass(frozen=True)
class ConjugateGradient(Solver):
    """Step along the directions of Polak and Ribière, with no line search.

    This is our reading of the conjugate gradients in appendix B.3 of Spiliopoulos (2008); see
    :ref:`solvers`.

    Parameters
    ----------
    max_beta : float, default=0.9
        The largest share of the last direction that is kept.
    """

    max_beta: float = 0.9
    n_vectors: ClassVar[int] = 2

    def __post_init__(self) -> None:
        check_real(self.max_beta, "max_beta", 0, 1, ends="[)")

    def step(self, gradient: Array, state: SolverState, learning_rate: float) -> Array:
        """Bend the gradient by the last direction, unless that would lead uphill."""
        last_gradient, direction = state.vectors
        square = float(gradient @ gradient)
        last_square = float(last_gradient @ last_gradient)
        beta = 0.0
        if last_square > 0:
            beta = (square - float(gradient @ last_gradient)) / last_square
            beta = min(max(beta, 0.0), self.max_beta)
        if beta * float(gradient @ direction) >= square:
            beta = 0.0
        direction[:] = beta * direction - gradient
        last_gradient[:] = gradient
        return learning_rate * direction
