# @package _global_
# A learned option that crosses Freeway's road again and again, without the game's reward.
purposes:
  count: 1

behavior:
  free_jumps: true
  discount: 0.97
  hidden: [256, 256]
  updates: 12000
  frames: 200000

explore:
  stall: null
  option_steps: 1000
  wander_steps: 0
  greed: 0

evaluate:
  baselines: []
  frames: 0
  score_frames: 9000
