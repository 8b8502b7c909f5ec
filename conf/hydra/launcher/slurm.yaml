# hydra/launcher=slurm. Set the rest as in hydra.launcher.partition=short; --cfg hydra lists it all.
defaults:
  - submitit_slurm

name: dqn-lab
timeout_min: 720       # at its limit a job checkpoints, is requeued and resumes
max_num_timeout: 1000  # as often as this
signal_delay_s: 120    # the time that it gets to checkpoint; at least two minutes less than the limit
cpus_per_task: 1       # a job trains a pack on each
mem_gb: 4              # its packs are sized to fit
