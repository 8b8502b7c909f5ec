_target_: hydra_plugins.dqn_lab_sweeper.PackSweeper
params: null  # overrides to sweep, for an experiment's file to set
