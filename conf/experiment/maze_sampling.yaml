# @package _global_
# Purposes from a sampled T approach those of the exact Laplacian.
defaults:
  - override /env: maze

evaluate:
  studies: [sampling]
