"""The equations of motion of CartPole, Acrobot and MountainCar, compiled, with Gymnasium's constants.

Each moves a state of four float64 in place, writes its observation, and returns the reward and whether it terminated.
"""

from math import cos, pi, sin

import numpy as np

from dqn_lab.compiled import compiled
from dqn_lab.envs.classic import ACROBOT, CARTPOLE
from dqn_lab.envs.outcome import RUNNING, TERMINATED, TRUNCATED

STATE_SIZE = 4
_GRAVITY = 9.8


@compiled
def move(kind: int, state: np.ndarray, action: int, observation: np.ndarray) -> tuple[float, bool]:
    if kind == CARTPOLE:
        return _cartpole(state, action, observation)
    if kind == ACROBOT:
        return _acrobot(state, action, observation)
    return _mountain_car(state, action, observation)


@compiled
def move_all(
    kind: int,
    actions: np.ndarray,
    states: np.ndarray,
    histories: np.ndarray,
    lengths: np.ndarray,
    scores: np.ndarray,
    observations: np.ndarray,
    rewards: np.ndarray,
    endings: np.ndarray,
) -> bool:
    """One step of every [seed, lane]; whether any episode ended. A history has room for the time limit's actions."""
    any_ended = False
    for at in np.ndindex(actions.shape):
        reward, terminated = move(kind, states[at], int(actions[at]), observations[at])
        histories[at][lengths[at]] = actions[at]
        lengths[at] += 1
        scores[at] += reward
        rewards[at] = reward
        endings[at] = TERMINATED if terminated else TRUNCATED if lengths[at] == histories.shape[2] else RUNNING
        any_ended |= endings[at] != RUNNING
    return any_ended


@compiled
def _cartpole(state: np.ndarray, action: int, observation: np.ndarray) -> tuple[float, bool]:
    """Florian 2007, without friction, by Euler's method."""
    pole_mass, mass, half_length, seconds = 0.1, 1.1, 0.5, 0.02
    speed, angle, spin = state[1], state[2], state[3]
    sine, cosine, moment = sin(angle), cos(angle), pole_mass * half_length
    push = (20.0 * action - 10.0 + moment * spin**2 * sine) / mass
    turning = (_GRAVITY * sine - cosine * push) / (half_length * (4 / 3 - pole_mass * cosine**2 / mass))
    for index, rate in enumerate((speed, push - moment * turning * cosine / mass, spin, turning)):
        state[index] += seconds * rate
        observation[index] = state[index]
    return 1.0, abs(state[0]) > 2.4 or abs(state[2]) > 24 * pi / 360


@compiled
def _mountain_car(state: np.ndarray, action: int, observation: np.ndarray) -> tuple[float, bool]:
    """Moore 1990. The left wall stops the car dead."""
    left, right, top_speed = -1.2, 0.6, 0.07
    speed = min(max(state[1] + (0.001 * (action - 1) - 0.0025 * cos(3 * state[0])), -top_speed), top_speed)
    position = min(max(state[0] + speed, left), right)
    if position == left:
        speed = max(speed, 0.0)
    state[0], state[1] = observation[0], observation[1] = position, speed
    return -1.0, position >= 0.5 and speed >= 0


@compiled
def _acrobot(state: np.ndarray, action: int, observation: np.ndarray) -> tuple[float, bool]:
    """Sutton and Barto 1998, section 11.3, by one Runge-Kutta step. The state is two angles, then their speeds."""
    seconds, torque = 0.2, action - 1.0
    rates = _acrobot_rates(state, (0.0, 0.0, 0.0, 0.0), 0.0, torque)
    second = _acrobot_rates(state, rates, seconds / 2, torque)
    third = _acrobot_rates(state, second, seconds / 2, torque)
    fourth = _acrobot_rates(state, third, seconds, torque)
    for index in range(STATE_SIZE):
        state[index] += seconds / 6 * (rates[index] + 2 * second[index] + 2 * third[index] + fourth[index])
    for joint, top_speed in enumerate((4 * pi, 9 * pi)):
        state[joint] -= 2 * pi * np.rint(state[joint] / (2 * pi))
        state[2 + joint] = observation[4 + joint] = min(max(state[2 + joint], -top_speed), top_speed)
        observation[2 * joint], observation[2 * joint + 1] = cos(state[joint]), sin(state[joint])
    is_up = cos(state[0]) + cos(state[0] + state[1]) < -1
    return (0.0 if is_up else -1.0), is_up


@compiled
def _acrobot_rates(state: np.ndarray, rates: tuple[float, ...], seconds: float, torque: float) -> tuple[float, ...]:
    """The derivative, `seconds` along `rates`. Both links have mass, length and inertia 1, and balance halfway."""
    shoulder, elbow = state[0] + seconds * rates[0], state[1] + seconds * rates[1]
    shoulder_speed, elbow_speed = state[2] + seconds * rates[2], state[3] + seconds * rates[3]
    inertia, coupling, bend = 3.5 + cos(elbow), 1.25 + cos(elbow) / 2, sin(elbow) / 2
    lower_weight = _GRAVITY / 2 * sin(shoulder + elbow)
    load = 1.5 * _GRAVITY * sin(shoulder) + lower_weight - bend * elbow_speed * (elbow_speed + 2 * shoulder_speed)
    at_elbow = torque + coupling / inertia * load - bend * shoulder_speed**2 - lower_weight
    elbow_turning = at_elbow / (1.25 - coupling**2 / inertia)
    return shoulder_speed, elbow_speed, -(coupling * elbow_turning + load) / inertia, elbow_turning
