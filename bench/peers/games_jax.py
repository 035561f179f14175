"""PQN (Gallici et al. 2024) and PPO in JAX, on gymnax's MinAtar with sticky actions, each as one compiled loop."""

import time
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import gymnax
import jax
import jax.numpy as jnp
import optax

Tree: TypeAlias = Any

STICKINESS, LONGEST, DISCOUNT = 0.1, 2500, 0.99


class Shape(NamedTuple):
    """The settings that decide what is compiled."""

    hidden: int
    environments: int
    segment: int
    epochs: int
    minibatches: int


class Scalars(NamedTuple):
    learning_rate: float
    trace_lambda: float
    exploration: float  # PQN's last epsilon, or the weight of PPO's entropy


class Game:
    """Steps a batch of episodes, each of which restarts when it ends."""

    def __init__(self, name: str) -> None:
        self._env, defaults = gymnax.make(name.title().replace("_", "") + "-MinAtar")
        self._params = defaults.replace(max_steps_in_episode=LONGEST)
        self.actions = self._env.num_actions

    def reset(self, key: Tree, count: int) -> Tree:
        observation, state = jax.vmap(self._env.reset, (0, None))(jax.random.split(key, count), self._params)
        return observation.reshape(count, -1), state, jnp.zeros(count, jnp.int32)

    def step(self, key: Tree, now: Tree, action: Tree) -> tuple[Tree, Tree, Tree]:
        _, state, last = now
        keys = jax.random.split(key, len(last) + 1)
        action = jnp.where(jax.random.uniform(keys[0], last.shape) < STICKINESS, last, action)
        observation, state, reward, terminated, truncated, _ = jax.vmap(self._env.step, (0, 0, 0, None))(
            keys[1:], state, action, self._params
        )
        done = terminated | truncated
        return (observation.reshape(len(last), -1), state, jnp.where(done, 0, action)), reward, done


def picked(rows: Tree, action: Tree) -> Tree:
    return jnp.sum(rows * jax.nn.one_hot(action, rows.shape[-1]), -1)


class Learner:
    """The loop that both algorithms share. Each has one hidden layer, and a step size that falls to 0."""

    optimiser: Tree

    def __init__(self, game: str, shape: Shape) -> None:
        self.game, self.shape = Game(game), shape
        self._train, self._test = jax.jit(self._rounds), jax.jit(self._greedy_return)

    def outputs(self, weights: Tree, observation: Tree) -> Tree:
        """Returns a column for each action, and then one for the value."""
        raise NotImplementedError

    def act(self, key: Tree, outputs: Tree, scalars: Scalars, progress: Tree) -> Tree:
        raise NotImplementedError

    def targets(self, outputs: Tree, action: Tree, reward: Tree, kept: Tree, scalars: Scalars) -> Tree:
        """Returns what the loss needs of each step. `outputs` has one more step than the others."""
        raise NotImplementedError

    def loss(self, weights: Tree, batch: Tree, scalars: Scalars) -> Tree:
        raise NotImplementedError

    def curve(self, seed: int, scalars: Scalars, steps: int, tests: int, episodes: int) -> Iterator[list[float]]:
        """Yields the steps, the CPU seconds of training without compilation, and the score, `tests` times."""
        keys = jax.random.split(jax.random.key(seed), 5)
        now = self.game.reset(keys[0], self.shape.environments)
        hidden, first = self.shape.hidden, jax.nn.initializers.lecun_normal()
        weights = {
            "first": first(keys[1], (now[0].shape[1], hidden)),
            "bias": jnp.zeros(hidden),
            "gain": jnp.ones(hidden),
            "offset": jnp.zeros(hidden),
            "heads": 0.1 * first(keys[2], (hidden, self.game.actions + 1)),
            "head_bias": jnp.zeros(self.game.actions + 1),
        }
        each = self.shape.environments * self.shape.segment
        rounds = max(round(steps / each / tests), 1)
        carry = self._train((keys[3], now, weights, self.optimiser.init(weights)), scalars, 0, 0, 1)
        seconds = 0.0
        jax.block_until_ready(self._train(carry, scalars, 0, 0, 1))
        for done in range(rounds, rounds * tests + 1, rounds):
            start = time.process_time()
            carry = jax.block_until_ready(self._train(carry, scalars, done - rounds, done, rounds * tests))
            seconds += time.process_time() - start
            yield [done * each, seconds, float(self._test(keys[4], carry[2], jnp.zeros(episodes)))]

    def _rounds(self, carry: Tree, scalars: Scalars, first: int, last: int, planned: int) -> Tree:
        return jax.lax.fori_loop(first, last, lambda i, carry: self._round(carry, scalars, i / planned), carry)

    def _round(self, carry: Tree, scalars: Scalars, progress: Tree) -> Tree:
        key, now, weights, moments = carry
        key, playing, shuffling = jax.random.split(key, 3)

        def play(now: Tree, key: Tree) -> Tree:
            acting, stepping = jax.random.split(key)
            outputs = self.outputs(weights, now[0])
            action = self.act(acting, outputs, scalars, progress)
            following, reward, done = self.game.step(stepping, now, action)
            return following, (now[0], outputs, action, reward, DISCOUNT * (1 - done))

        now, (seen, outputs, action, reward, kept) = jax.lax.scan(
            play, now, jax.random.split(playing, self.shape.segment)
        )
        outputs = jnp.concatenate([outputs, self.outputs(weights, now[0])[None]])
        batch = seen, action, self.targets(outputs, action, reward, kept, scalars)
        batch = jax.tree.map(lambda x: x.reshape(action.size, *x.shape[2:]), batch)

        def update(state: Tree, rows: Tree) -> Tree:
            weights, moments = state
            gradient = jax.grad(self.loss)(weights, jax.tree.map(lambda x: x[rows], batch), scalars)
            direction, moments = self.optimiser.update(gradient, moments)
            rate = scalars.learning_rate * (1 - progress)
            return (jax.tree.map(lambda weight, step: weight - rate * step, weights, direction), moments), None

        orders = [jax.random.permutation(key, action.size) for key in jax.random.split(shuffling, self.shape.epochs)]
        rows = jnp.stack(orders).reshape(self.shape.epochs * self.shape.minibatches, -1)
        return key, now, *jax.lax.scan(update, (weights, moments), rows)[0]

    def _greedy_return(self, key: Tree, weights: Tree, totals: Tree) -> Tree:
        def step(carry: Tree) -> Tree:
            key, now, running, totals = carry
            key, stepping = jax.random.split(key)
            now, reward, done = self.game.step(stepping, now, self.outputs(weights, now[0])[:, :-1].argmax(-1))
            return key, now, running & ~done, totals + running * reward

        first = key, self.game.reset(jax.random.fold_in(key, 1), len(totals)), totals == 0, totals
        return jax.lax.while_loop(lambda carry: carry[2].any(), step, first)[3].mean()


def lambda_returns(values: Tree, reward: Tree, kept: Tree, trace_lambda: float) -> Tree:
    def back(later: Tree, step: Tree) -> Tree:
        value, reward, kept = step
        return (reward + kept * (value + trace_lambda * (later - value)),) * 2

    return jax.lax.scan(back, values[-1], (values[1:], reward, kept), reverse=True)[1]


class PQN(Learner):
    optimiser = optax.chain(optax.clip_by_global_norm(10), optax.scale_by_radam())

    def outputs(self, weights: Tree, observation: Tree) -> Tree:
        hidden = jax.nn.standardize(observation @ weights["first"] + weights["bias"])
        return jax.nn.relu(hidden * weights["gain"] + weights["offset"]) @ weights["heads"] + weights["head_bias"]

    def act(self, key: Tree, outputs: Tree, scalars: Scalars, progress: Tree) -> Tree:
        choosing, exploring = jax.random.split(key)
        epsilon = scalars.exploration + (1 - scalars.exploration) * jnp.maximum(1 - 10 * progress, 0)
        any_action = jax.random.randint(choosing, outputs.shape[:1], 0, self.game.actions)
        explores = jax.random.uniform(exploring, any_action.shape) < epsilon
        return jnp.where(explores, any_action, outputs[:, :-1].argmax(-1))

    def targets(self, outputs: Tree, action: Tree, reward: Tree, kept: Tree, scalars: Scalars) -> Tree:
        return lambda_returns(outputs[..., :-1].max(-1), reward, kept, scalars.trace_lambda)

    def loss(self, weights: Tree, batch: Tree, scalars: Scalars) -> Tree:
        observation, action, target = batch
        return jnp.square(picked(self.outputs(weights, observation)[:, :-1], action) - target).mean() / 2


class PPO(Learner):
    optimiser = optax.chain(optax.clip_by_global_norm(0.5), optax.scale_by_adam(eps=1e-5))
    CLIP = 0.2

    def outputs(self, weights: Tree, observation: Tree) -> Tree:
        return jax.nn.relu(observation @ weights["first"] + weights["bias"]) @ weights["heads"] + weights["head_bias"]

    def act(self, key: Tree, outputs: Tree, scalars: Scalars, progress: Tree) -> Tree:
        return jax.random.categorical(key, outputs[:, :-1])

    def targets(self, outputs: Tree, action: Tree, reward: Tree, kept: Tree, scalars: Scalars) -> Tree:
        returns = lambda_returns(outputs[..., -1], reward, kept, scalars.trace_lambda)
        return returns, returns - outputs[:-1, :, -1], picked(jax.nn.log_softmax(outputs[:-1, :, :-1]), action)

    def loss(self, weights: Tree, batch: Tree, scalars: Scalars) -> Tree:
        observation, action, (returns, advantage, log_mu) = batch
        outputs = self.outputs(weights, observation)
        log_pi, advantage = jax.nn.log_softmax(outputs[:, :-1]), jax.nn.standardize(advantage, epsilon=1e-8)
        ratio = jnp.exp(picked(log_pi, action) - log_mu)
        gain = jnp.minimum(ratio * advantage, jnp.clip(ratio, 1 - self.CLIP, 1 + self.CLIP) * advantage)
        entropy = -jnp.sum(jnp.exp(log_pi) * log_pi, -1)
        return (jnp.square(outputs[:, -1] - returns) / 4 - gain - scalars.exploration * entropy).mean()


LEARNERS: dict[str, Callable[[str, Shape], Learner]] = {"PQN": cache(PQN), "PPO": cache(PPO)}
