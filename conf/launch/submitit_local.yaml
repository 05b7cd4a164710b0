# @package _global_
# Slurm's way of starting jobs, on this machine: all at once, so for a trial with a few.
defaults:
  - override /hydra/launcher: submitit_local

hydra:
  launcher:
    cpus_per_task: 1
