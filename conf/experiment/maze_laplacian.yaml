# @package _global_
# Options from the normalized and from the combinatorial Laplacian.
defaults:
  - override /env: maze

purposes:
  count: 6

evaluate:
  studies: [laplacian]
