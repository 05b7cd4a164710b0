# @package _global_
# An agent on the game's own reward that explores with discovered options, beside ε-greedy and εz-greedy.
defaults:
  - explore

env:
  game: freeway

collect:
  policy: random  # the plans' bytes for motion are found in this play alone, and held actions hide some

explore:
  frames: 200000  # before the agent takes over, which goes on with the cycle
  # The cycle covers as much without these two, but scores have been measured only with them.
  greed: 8
  momentum: 0.5

evaluate:
  baselines: []
  frames: 0
  downstream:
    frames: 2000000
