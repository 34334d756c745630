"""The parts of a learner that a user can name, pass in or write, and their form in a file."""

from dataclasses import dataclass, fields
from typing import Any

from gamelearn.population._agent import Agent
from gamelearn.population._equivariant import Equivariant
from gamelearn.population._matching import Matching, NetworkMatching, PartnerChoice, WealthMatching
from gamelearn.population._solvers import Adam, ConjugateGradient, PlainSteps, Solver, VariableStep
from gamelearn.population._turnover import PovertyDeath, RandomDeath, Turnover

SOLVERS: dict[str, Solver] = {
    "sgd": PlainSteps(),
    "adam": Adam(),
    "variable_step": VariableStep(),
    "conjugate_gradient": ConjugateGradient(),
}
MATCHINGS: dict[str, Matching | None] = {
    "random": None,
    "wealth": WealthMatching(),
    "partner": PartnerChoice(),
}
TURNOVERS: dict[str | None, Turnover | None] = {
    None: None,
    "random": RandomDeath(),
    "poverty": PovertyDeath(),
}

#: Saved populations rely on the names of these classes, and of their fields.
_SAVED_KINDS: dict[str, Any] = {
    kind.__name__: kind
    for kind in (
        Equivariant,
        Adam,
        VariableStep,
        ConjugateGradient,
        NetworkMatching,
        WealthMatching,
        PartnerChoice,
        RandomDeath,
        PovertyDeath,
    )
}


@dataclass(frozen=True)
class NotSaved:
    """Stands in a loaded learner for a part that its user wrote."""

    name: str


def check_part(value: Any, name: str, kind: type, named: dict[Any, Any]) -> Any:
    """Return the part that the parameter ``name`` holds or names."""
    if isinstance(value, kind):
        return value
    if isinstance(value, NotSaved):
        raise ValueError(
            f"This population grew with a {name} of your own, {value.name}, and files hold no "
            f"code. Pass it again: PopulationLearner.load(path, {name}={value.name}(...))."
        )
    if isinstance(value, str | None) and value in named:
        return named[value]
    got = repr(value)
    if isinstance(value, type):
        got = f"the class {value.__name__}, not an object such as {value.__name__}()"
    raise ValueError(
        f"{name} must be one of {', '.join(map(repr, named))}, or an object of a subclass of "
        f"gamelearn.population.{kind.__name__}; got {got}."
    )


def is_part(value: Any) -> bool:
    """Say whether :func:`encode_part` takes a value."""
    return isinstance(value, Agent | Solver | Matching | Turnover | NotSaved)


def encode_part(part: Any) -> dict[str, Any]:
    """Describe one of our parts by its settings, and a user's own by its name alone."""
    if isinstance(part, NotSaved):
        return {"own": part.name}
    name = type(part).__name__
    if _SAVED_KINDS.get(name) is not type(part):
        return {"own": name}
    return {"part": name, **{field.name: getattr(part, field.name) for field in fields(part)}}


def decode_part(entry: dict[str, Any]) -> Any:
    """Undo :func:`encode_part`. Any other dict comes back as it is."""
    if "own" in entry:
        return NotSaved(str(entry["own"]))
    if "part" in entry:
        settings = dict(entry)
        return _SAVED_KINDS[settings.pop("part")](**settings)
    return entry
