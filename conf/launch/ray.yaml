# @package _global_
# A Ray task for each job. Without hydra.launcher.ray.init.address, Ray starts on this machine.
defaults:
  - override /hydra/launcher: ray

hydra:
  launcher:
    ray:
      init:
        include_dashboard: false
      remote:
        num_cpus: 1
