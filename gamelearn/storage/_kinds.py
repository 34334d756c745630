"""The classes that a file may name.

Saved models rely on their names and their constructors' keywords, which are public.
"""

from gamelearn import choice, dynamics, estimation, population

_KINDS: list[type] = [
    choice.CognitiveHierarchy,
    choice.CorrectedHierarchy,
    choice.FineTunedPopulation,
    choice.HaruvyStahl,
    choice.HeuristicLogit,
    choice.HumanDataScorer,
    choice.LevelK,
    choice.LogitQRE,
    choice.LogitReply,
    choice.NoisyEquilibrium,
    choice.PlayerType,
    choice.PoissonHierarchy,
    choice.PopulationChoiceModel,
    choice.PretrainedModel,
    choice.StackedModel,
    choice.Uniform,
    choice.CRRA,
    choice.InequityAversion,
    *dynamics.RULES.values(),
    dynamics.Automaton,
    dynamics.ConditionalCooperation,
    dynamics.HistoryModel,
    dynamics.RepeatLast,
    dynamics.PretrainedDynamic,
    estimation.Mixture,
    estimation.GameKFold,
    estimation.Parameter,
    population.Blueprint,
    population.Equivariant,
    population.OwnGames,
    population.Population,
]
OUR_KINDS = {kind.__name__: kind for kind in _KINDS}

#: What users may write themselves.
OWN_BASES = choice.ChoiceModel, estimation.LikelihoodModel, choice.Utility, population.Agent
