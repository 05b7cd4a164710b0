# @package _global_
# One Slurm array. Set hydra.launcher.partition and the like for your cluster.
defaults:
  - override /hydra/launcher: submitit_slurm

hydra:
  launcher:
    cpus_per_task: 2
    mem_gb: 4
    timeout_min: 120
    max_num_timeout: 3  # a job that is queued again goes on from its checkpoint
