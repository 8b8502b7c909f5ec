# Every setting and its default. Options of `env` and `algo` override what they need.
defaults:
  - _self_
  - network: auto
  - buffer: uniform
  - env: gym
  - algo: dqn
  - optional tuned: ${algo}/${env}  # a recipe's own settings for the task, where it has any
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none
  - override hydra/help: dqn_lab
  - override hydra/sweeper: packs

seed: 0       # an integer, or a list of them to train together
out: null     # the study folder; null makes a new one under runs/
device: auto  # auto, cpu, cuda or cuda:N
threads: 1    # threads per process
cuda_graphs: false  # on a GPU, replay acting and updating as CUDA graphs

env:
  id: CartPole-v1  # what gymnasium.make gets; module:Name-v0 imports the module first
  kwargs: {}       # passed on to gymnasium.make
  wrappers: []     # as in [RecordEpisodeStatistics, {name: 'module:Mine', kwargs: {size: 3}}]
  num_envs: 8      # environments per seed
  accepts: "*"     # the ids that the chosen `env` option's settings suit
  dynamics: compiled  # or gymnasium. CartPole, Acrobot and MountainCar have compiled ones, for training alone
  stack: null         # observations seen at once; null is 4 for Atari and 1 elsewhere
  clip_rewards: null  # to ±1, for learning only; null is true for Atari alone
  atari:
    life_loss: false  # learning takes a lost life for a termination; scores stay those of whole games
    noop_max: 0       # up to this many idle frames start each game

algo:
  gamma: 0.99    # discount
  n_step: 1      # rewards summed before bootstrapping
  double: false  # the online network picks the next action, and the target network values it
  head: scalar   # scalar, categorical (C51), quantile (QR-DQN), implicit (IQN), or module:Name
  kwargs: {}     # for a head of your own
  loss: mse      # mse or huber, for the scalar head
  atoms: 51      # atoms of the categorical head
  v_min: null    # its lowest atom; with both null, each seed finds its own support
  v_max: null    # its highest atom
  quantiles: 32  # of the quantile and implicit heads
  kappa: 1.0     # where their Huber loss turns linear
  munchausen: false  # a soft target, with the log-policy added to the reward
  soft:              # its settings
    scale: 0.9         # α
    temperature: 0.03  # τ
    floor: -1.0        # τ·log π is clipped here
  epsilon:       # ε-greedy, unless network.noisy is on
    start: 1.0
    end: 0.02
    fraction: 0.1  # share of the run over which ε falls
    steps: null    # the same in environment steps; wins over the fraction
    zipf: null     # εz-greedy: a random action is held for n steps, with P(n) ∝ n^−zipf; try 2
  recipe: null   # names the runs, as in {name: mine, switches: [double]}; null names them by their switches

network:
  kwargs: {}         # for a torso of your own, named by network.torso=module:Name
  hidden: [128, 128] # dense widths
  dueling: false     # separate value and advantage streams
  stream_layers: 0   # how many of the last dense widths come after the dueling fork, or IQN's embedding
  noisy: false       # learned noise in every dense layer, in place of ε-greedy
  noise: factorised  # factorised or independent
  sigma0: 0.5        # σ starts at sigma0 / sqrt(inputs)
  layer_norm: false  # LayerNorm before each dense layer's ReLU
  standardize: false # features that are no image lose their running mean and deviation

buffer:
  kwargs: {}         # for a sampler of your own, named by buffer.sampler=module:Name
  capacity: 20_000   # transitions per seed
  alpha: 0.6         # priority exponent, for prioritized replay
  beta: 0.4          # weight exponent at the start; it reaches 1 at the end
  epsilon: 1.0e-6    # added to each error, so that every transition can be drawn

train:
  steps: 100_000       # environment steps per seed
  earlier_budgets: []  # set by `resume train.steps=N`: where the run had ended before
  warmup: 1_000        # steps of random actions before the first update
  every: 8             # environment steps per update; 0.5 is two updates a step
  batch_size: 128      # transitions per update
  target_every: 300    # environment steps between copies to the target network, when tau is 1
  tau: 1.0             # below 1, the target is blended this much after every update instead
  optimizer: adam      # adam or rmsprop (centred)
  optimizer_eps: 1.0e-8  # added to the optimiser's denominator
  lr: 4.0e-3           # learning rate at the first update
  lr_schedule: linear  # constant, or linear or cosine down to 0
  max_grad_norm: 10.0  # each seed's gradient is clipped to this norm; null for none
  precision: fp32      # or bf16, for the large products of an update

eval:
  every: 10_000      # environment steps between evaluations; 0 evaluates at the end only
  episodes: 20       # fresh episodes per evaluation
  epsilon: 0.0       # chance of a random action
  max_steps: 27_000  # an episode is cut here, and counted in eval/cut_episodes

log:
  every: 1_000  # environment steps between lines of metrics.jsonl

checkpoint:
  every_seconds: 60  # more if writing would take over 2% of the time; null for only when stopped
  keep: false        # a finished run keeps its checkpoint, replay included, and can be trained further

wandb:
  mode: auto  # auto (online if logged in, else offline), online, offline or disabled
  project: dqn-lab
  entity: null  # a team; null is your default

# These two are about the command, and are no part of a run's config.
launch:
  dry_run: false             # list the runs, with their memory and disk, and stop
  workers: null              # processes of a sweep; null is as many as the cores and the memory allow
  pack_size: null            # the most seeds in a pack; null chooses
  allow_changed_code: false  # add to, or resume, a study that other code or versions made
  compare: true              # a sweep ends with dqn-lab compare

search:
  trials: null     # with a number, Optuna searches the swept values in place of trying them all
  batch: 4         # trials that train at the same time
  final_seeds: 10  # fresh seeds on which the winner is scored

# dqn_lab writes its own run folders, and only once the config has passed its checks.
hydra:
  output_subdir: null
  run:
    dir: .
