# @package _global_
# The discovery cycle: collect with the options, rebuild T from all the data, plan again.
defaults:
  - override /behavior: value_iteration
  - override /features: cells

cycles: null
games: 4    # few, so that each plays whole episodes within a few cycles

env:
  game: montezuma_revenge

features:
  progress: false

collect:
  rows: null
  frames: 64000

purposes:
  count: 5
  laplacian: normalized
  steered: false
  signs: positive
  rarity: 2

behavior:
  discount: 0.997
  lives: true
  motion: true
  least_chance: 0.05
  tolerance: 0.01

explore:
  stall: null
  epsilon: 0
  option_steps: 1000
  patience: 48
  wander_steps: 15
  momentum: 0

evaluate:
  baselines: [ez_greedy]
  starts: 6
  horizon: 1000
