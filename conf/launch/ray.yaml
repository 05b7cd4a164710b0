# @package _global_
# A Ray task for each job. Without hydra.launcher.ray.init.address, Ray starts on this machine.
defaults:
  - override /hydra/launcher: ray

hydra:
  launcher:
    ray:
      init:
        include_dashboard: false
        object_store_memory: null  # the launcher would choose a size, which a running cluster refuses
      remote:
        num_cpus: 1
