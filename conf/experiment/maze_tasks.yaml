# @package _global_
# Q-learning that explores with options, on random starts and goals.
defaults:
  - override /env: maze

purposes:
  count: all
  at_most: 32

evaluate:
  studies: [q_learning_tasks]
  episodes: 250
