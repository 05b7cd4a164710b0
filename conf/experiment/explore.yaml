# @package _global_
# The discovery cycle: collect with the options, rebuild T from all the data, plan again.
defaults:
  - override /behavior: value_iteration
  - override /features: cells

cycles: 80
games: 4    # few, so that each plays whole episodes within a cycle

env:
  game: montezuma_revenge
  sticky: 0

collect:
  policy: random
  rows: null
  frames: 64000

purposes:
  count: 7
  laplacian: normalized
  steered: false
  signs: positive
  rarity: 2

behavior:
  discount: 0.997
  lives: true
  motion: true
  routes: true
  least_chance: 0.05
  tolerance: 1e-4

explore:
  stall: null
  epsilon: 0
  option_steps: 400
  patience: 24
  wander_steps: 15
  momentum: 0.5

evaluate:
  baselines: [ez_greedy]
  starts: 6
  horizon: 1000
