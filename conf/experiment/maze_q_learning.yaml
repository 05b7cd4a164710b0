# @package _global_
# Q-learning that explores with options, on the maze's own task.
defaults:
  - override /env: maze

purposes:
  count: all
  at_most: 64

evaluate:
  studies: [q_learning]
