# @package _global_
# An agent on the game's own reward that explores with discovered options, beside ε-greedy and εz-greedy.
defaults:
  - explore

cycles: 9   # before the agent takes over, which goes on with them

env:
  game: freeway
  sticky: 0.25

behavior:
  routes: false

explore:
  frames: 200000

evaluate:
  baselines: []
  frames: 0
  downstream:
    frames: 2000000
