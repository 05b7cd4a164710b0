# @package _global_
# A DQN on the game's own reward that explores with discovered options, beside ε-greedy and εz-greedy.
defaults:
  - explore

cycles: 25

env:
  game: freeway
  sticky: 0.25

explore:
  frames: 500000

evaluate:
  baselines: []
  frames: 0
  downstream:
    frames: 2000000
