# @package _global_
# The discovery cycle of experiment=explore, with a DQN in place of the planner.
defaults:
  - override /features: cells

cycles: null
games: 4

env:
  game: montezuma_revenge

collect:
  rows: null
  frames: 64000

purposes:
  count: 5
  steered: false
  signs: positive
  rarity: 2

behavior:
  discount: 0.99
  updates: 1000

explore:
  cycle_frames: 64000
  stall: null
  epsilon: 0.05
  option_steps: 400
  patience: 48
  wander_steps: 15
  greed: 0
  momentum: 0

evaluate:
  baselines: [ez_greedy]
  starts: 6
  horizon: 1000
