# @package _global_
# The sizes of the default run. The collected play is enough to learn steered purposes from.
behavior:
  hidden: [128, 128]
  updates: 3000
  frames: 0

explore:
  greed: 2

evaluate:
  frames: 19200  # four games of 1,200 steps, the stretch over which pace is counted
  starts: 16
  horizon: 100
  score_frames: 3000
