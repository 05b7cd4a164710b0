# @package _global_
# Value functions fitted on proto-value functions, and policy iteration on that basis.
defaults:
  - override /env: maze

evaluate:
  studies: [proto_values]
