# @package _global_
# Maximizes `objective` over the ranges given on the command line, such as "explore.epsilon=interval(0,0.3)".
defaults:
  - override /hydra/sweeper: optuna

objective: coverage.eigenoptions.cells

hydra:
  sweeper:
    direction: maximize
    n_trials: 20
    n_jobs: 1
    sampler:
      seed: 0
