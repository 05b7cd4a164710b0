# @package _global_
# The paper's method with a DQN: random play, all of T, and options that run until they end or are cut at random.
collect:
  policy: random

purposes:
  laplacian: combinatorial
  steered: false

behavior:
  lives: false

explore:
  stall: null
  wander_steps: 15
  momentum: 0
