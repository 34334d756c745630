"""Each hand-written gradient, against finite differences of a loss that is written out here."""

from itertools import islice, permutations, product

import numpy as np
import pytest
from scipy.special import log_softmax

from gamelearn import GameSampler
from gamelearn.choice import (
    HaruvyStahl,
    PretrainedModel,
    StackedModel,
    Uniform,
    _corrected,
    _fine_tuned,
    _voting,
)
from gamelearn.choice._adam import descend
from gamelearn.datasets import as_experiment

STEP = 1e-5


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def differences(loss, weights):
    """Return the central differences of ``loss()``, which reads ``weights``, by each of them."""
    gradients = [np.empty(array.shape) for array in weights]
    for array, gradient in zip(weights, gradients):
        for place in np.ndindex(array.shape):
            middle = array[place]
            array[place] = middle + STEP
            above = loss()
            array[place] = middle - STEP
            below = loss()
            array[place] = middle
            gradient[place] = (above - below) / (2 * STEP)
    return gradients


def assert_gradients(found, loss, weights):
    for ours, expected in zip(found, differences(loss, weights), strict=True):
        assert np.abs(expected).max() > 0.01
        np.testing.assert_allclose(ours, expected, rtol=1e-6, atol=1e-6)


def assert_same_on_average(draws, expected):
    for gradients, whole in zip(zip(*draws), expected, strict=True):
        assert np.linalg.norm(np.mean(gradients, axis=0) - whole) < 0.05 * np.linalg.norm(whole)


def outputs(network, inputs):
    """Run one network of one hidden layer."""
    hidden, output = network
    return np.tanh(inputs @ hidden[:-1] + hidden[-1]) @ output[:-1] + output[-1]


def random_layers(shapes, rng):
    return [rng.normal(0, 0.3, shape) for shape in shapes]


def intercept_descent(monkeypatch, module):
    """Train nothing. The returned list gets the weights and the gradient that would be followed."""
    given = []
    monkeypatch.setattr(module, "descend", lambda *arguments: given.extend(arguments[:2]))
    return given


def test_the_fine_tuned_gradient(monkeypatch, rng):
    inputs, targets = rng.normal(size=(2, 6, 18)), rng.random((2, 6, 3))
    given = intercept_descent(monkeypatch, _fine_tuned)
    starts = [random_layers([(19, 4), (5, 3)], rng) for _ in range(2)]
    _fine_tuned._tuned(starts, iter([(inputs, targets)]), 1, 1)
    weights, gradients = given
    weights[-1][:] = 0.5  # a sharpness of 1 would hide a missing factor
    found = gradients()
    *network, log_sharpness = (array.astype(float) for array in weights)

    def loss():
        logits = np.exp(log_sharpness) * list(map(outputs, zip(*network), inputs))
        return -(targets * log_softmax(logits, axis=2)).sum()

    assert_gradients(found, loss, [*network, log_sharpness])


def test_fine_tuning_follows_the_mean_loss_over_relabellings(monkeypatch, rng):
    monkeypatch.setattr(_fine_tuned, "_GAMES_PER_STEP", 10)
    games = rng.normal(size=(20, 2, 3, 3))
    targets = np.eye(3)[games[:, 0].mean(axis=2).argmax(axis=1)]
    network, log_sharpness = random_layers([(19, 2), (3, 3)], rng), np.zeros(1)
    relabellings = list(product(map(list, permutations(range(3))), repeat=2))
    all_inputs = np.vstack([games[:, :, r][..., c].reshape(20, 18) for r, c in relabellings])
    all_targets = np.vstack([targets[:, rows] for rows, _ in relabellings]) / len(relabellings)

    def loss():
        logits = np.exp(log_sharpness) * outputs(network, all_inputs)
        return -(all_targets * log_softmax(logits, axis=1)).sum()

    samples = islice(_fine_tuned._samples(games, targets, 2, rng), 3000)
    draws = [_fine_tuned._gradients(network, log_sharpness, x[1], y[1]) for x, y in samples]
    assert_same_on_average(draws, differences(loss, [*network, log_sharpness]))


def corrected_descent(monkeypatch, rng):
    """Return networks for 2 penalties and 3 folds, their gradient, and their loss on 20 games."""
    lessons = []
    for n_games, n_actions in (8, 2), (12, 3):
        features = rng.normal(size=(n_games, n_actions, 4))
        base_logs = rng.normal(size=(n_games, n_actions))
        choices = np.eye(n_actions)[features[..., 0].argmax(axis=1)]
        weights = rng.random((3, n_games, 1))
        lessons.append(_corrected._Lesson(features, base_logs, weights * choices))
    penalties = np.array([5.0, 40.0])
    networks = random_layers([(2, 3, 5, 2), (2, 3, 3, 1)], rng)
    given = intercept_descent(monkeypatch, _corrected)
    _corrected._train(networks, lessons, penalties, rng)

    def loss():
        total = 0
        for place, fold in np.ndindex(2, 3):
            network = [layer[place, fold] for layer in networks]
            total += penalties[place] / 2 * sum((layer**2).sum() for layer in network) / 20
            for features, base_logs, targets in lessons:
                logits = base_logs + outputs(network, features)[..., 0]
                total -= (targets[fold] * log_softmax(logits, axis=1)).sum()
        return total

    return networks, given[1], loss


def test_the_corrected_hierarchys_gradient_with_its_penalty(monkeypatch, rng):
    networks, gradients, loss = corrected_descent(monkeypatch, rng)
    assert_gradients(gradients(), loss, networks)


def test_samples_give_the_corrected_hierarchys_gradient_on_average(monkeypatch, rng):
    monkeypatch.setattr(_corrected, "_GAMES_PER_STEP", 10)
    networks, gradients, loss = corrected_descent(monkeypatch, rng)
    draws = [gradients() for _ in range(1000)]
    assert not np.allclose(draws[0][1], draws[1][1])
    assert_same_on_average(draws, differences(loss, networks))


def mixed_lesson(n_each, rng):
    games = [*rng.random((n_each, 2, 2, 3)), *rng.random((n_each, 2, 4, 2))]
    data = as_experiment(games, [rng.integers(1, 9, game.shape[1]) for game in games])
    return _voting.make_lesson(data, rng.choice([-1, 1], len(data)), rng.random((2, len(data))))


def test_the_voting_networks_gradient_with_its_penalty(monkeypatch, rng):
    lesson = mixed_lesson(2, rng)
    shapes = [layer.shape for layer in _voting.newborn(lesson, 2, rng)]
    start, centre = random_layers(shapes, rng), random_layers(shapes, rng)
    given = intercept_descent(monkeypatch, _voting)
    _voting.train(start, centre, lesson, penalty=1.5, n_steps=1, learning_rate=1, rng=rng)
    networks, gradients = given

    def loss():
        shares = _voting.vote(networks, lesson.description, lesson.subjects).shares
        squared_way = sum(((layer - middle) ** 2).sum() for layer, middle in zip(networks, centre))
        return -(lesson.targets * np.log(shares)).sum() + 1.5 / 2 * squared_way

    assert_gradients(gradients(), loss, networks)


def test_samples_give_the_voting_networks_gradient_on_average(rng):
    lesson = mixed_lesson(400, rng)
    networks = _voting.newborn(lesson, 2, rng)
    samples = list(islice(lesson.samples(rng), 300))
    assert len(samples[0].subjects) < len(lesson.subjects)
    # Nothing reaches a newborn's hidden layer, so only the output layer is compared.
    draws = [_voting.gradients(networks, sample)[1:] for sample in samples]
    assert_same_on_average(draws, _voting.gradients(networks, lesson)[1:])


def test_no_shift_between_an_ensembles_weights_gains_anything(rng):
    # These models fit nothing, so their held-out shares are their usual ones.
    class Unadapted(PretrainedModel):
        def estimate(self, data):
            pass

    models = [Uniform(), HaruvyStahl(), Unadapted()]
    games = GameSampler(3, random_state=0).sample(40)
    proba = np.array([model.predict_proba(games) for model in models])
    counts = rng.multinomial(200, np.tensordot([0.2, 0.5, 0.3], proba, axes=1))
    weights = StackedModel(models).fit(games, counts).weights_

    def mean_log_likelihood():
        shares = np.tensordot(weights / weights.sum(), proba, axes=1)
        return (counts * np.log(shares)).sum() / counts.sum()

    assert weights.sum() == pytest.approx(1)
    assert weights.min() > 0.1  # at a bound, the slope need not be 0
    np.testing.assert_allclose(differences(mean_log_likelihood, [weights]), 0, atol=1e-7)


def test_adam_starts_with_a_step_of_the_learning_rate_and_ends_at_the_minimum():
    weights, lowest = np.zeros(2), np.array([3.0, -0.5])
    descend([weights], lambda: [weights - lowest], 1, 0.1)
    np.testing.assert_allclose(weights, [0.1, -0.1], rtol=1e-5)
    descend([weights], lambda: [weights - lowest], 500, 0.1)
    np.testing.assert_allclose(weights, lowest, atol=1e-6)
