_target_: hydra_plugins.dqn_lab_sweeper.PackSweeper
# For an experiment's file to set:
params: null  # overrides to sweep
grids: null   # a list of more such overrides; each is swept with `params`, and not with the others
envs: null    # env options to sweep, unless the command names an env or an env.id
