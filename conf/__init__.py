"""The packaged Hydra configs, importable as `pkg://dqn_lab.conf`."""
