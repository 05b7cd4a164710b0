# @package _global_
# The paper's Atari protocol. Add purposes.select=as_published for what the authors' code does.
defaults:
  - override /behavior: lookahead

games: 6

env:
  frame_skip: 1
  sticky: 0
  episode_frames: 18000

collect:
  policy: paper_starts

purposes:
  count: all
  laplacian: combinatorial
  steered: false

explore:
  stall: null
  wander_steps: 15
  momentum: 0

evaluate:
  detailed: 12
  screen_steps: 300
  horizon: 300
  score_frames: 8192
