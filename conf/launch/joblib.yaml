# @package _global_
# Jobs side by side on this machine, one for each core that the process may use.
defaults:
  - override /hydra/launcher: joblib

hydra:
  launcher:
    n_jobs: -1
    batch_size: 1
