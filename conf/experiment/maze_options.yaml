# @package _global_
# Eigenvector, value function and policy for the first six eigenvectors.
defaults:
  - override /env: maze

purposes:
  count: 6
