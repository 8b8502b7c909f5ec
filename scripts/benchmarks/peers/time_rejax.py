"""Rejax on one workload, with the seeds packed by `jax.vmap`, on its own compiled CartPole."""

import json
import sys
import time
from types import SimpleNamespace

import jax
from rejax import DQN

work = SimpleNamespace(**json.loads(sys.argv[1]))
if work.device == "cuda":
    jax.config.update("jax_default_matmul_precision", "float32")  # as for every system, and not TF32
algorithm = DQN.create(
    env="CartPole-v1",
    agent_kwargs={"activation": "relu"},
    num_envs=work.num_envs,
    num_epochs=work.num_envs // work.every,
    batch_size=work.batch_size,
    buffer_size=work.capacity,
    fill_buffer=work.warmup,
    target_update_freq=work.target_every,
    polyak=0.0,
    ddqn=False,
    total_timesteps=work.untimed_steps,
    eval_freq=work.untimed_steps,
    skip_initial_evaluation=True,
)
algorithm = algorithm.replace(
    agent=algorithm.agent.clone(hidden_layer_sizes=tuple(work.hidden)),  # `create` takes no widths
    eval_callback=lambda *_: 0.0,
)
train = jax.jit(jax.vmap(lambda state: algorithm.train(train_state=state)[0]))
first = jax.block_until_ready(train(jax.vmap(algorithm.init_state)(jax.random.split(jax.random.key(0), work.seeds))))
train = train.lower(first).compile()

state, started = first, time.perf_counter()
for _ in range(work.timed_steps // work.untimed_steps):
    state = train(state)
jax.block_until_ready(state)
seconds = time.perf_counter() - started
steps, updates = (
    int(state.global_step[0] - first.global_step[0]),
    int(state.q_ts.step[0] - first.q_ts.step[0]),
)
print(json.dumps({"seeds": work.seeds, "steps": steps, "updates": updates, "seconds": seconds}))
