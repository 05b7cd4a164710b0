# @package _global_
# The paper's method with a DQN: random play, all of T, and options that run until they end or are cut at random.
collect:
  policy: random

purposes:
  laplacian: combinatorial
  steered: false

behavior:
  lives: false
  hidden: [256, 256]
  updates: 6000
  frames: 100000

explore:
  stall: null
  wander_steps: 15
  momentum: 0
  greed: 0

evaluate:
  frames: 32000
  starts: 24
  horizon: 200
  score_frames: 9000
