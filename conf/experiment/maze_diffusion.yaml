# @package _global_
# Diffusion time against the number of options, beside doorways and random subgoals.
defaults:
  - override /env: maze

purposes:
  count: all
  at_most: 64

evaluate:
  studies: [diffusion_time]
