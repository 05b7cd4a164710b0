seed: 0
run_dir: stored/cycle
until: evaluate
workers: 1
device: auto
games: 2
cycles: 3
replay_steps: null
checkpoint_seconds: 30.0
objective: null
env:
  kind: atari
  game: montezuma_revenge
  frame_skip: 4
  sticky: 0.0
  episode_frames: 108000
features:
  kind: cells
  width: 8
  context: true
collect:
  policy: random
  rows: null
  frames: 2000
purposes:
  count: 2
  at_most: null
  laplacian: normalized
  select: smoothest
  signs: positive
  rarity: 2.0
  ignore_bytes: []
behavior:
  kind: value_iteration
  discount: 0.997
  lives: true
  motion: true
  routes: true
  least_chance: 0.05
  tolerance: 0.0001
explore:
  frames: 3200
  epsilon: 0.0
  option_steps: 400
  momentum: 0.5
  patience: 25
  wander_steps: 15
evaluate:
  baselines:
  - ez_greedy
  seeds: 2
  frames: 200
  starts: 2
  horizon: 10
  score_frames: 40
  detailed: null
  screen_steps: 100
  studies: []
  episodes: 500
  trials: 100
  tasks: 10
  downstream:
    discount: 0.99
    hidden:
    - 128
    - 128
    updates: 12000
    batch_size: 128
    learning_rate: 0.001
    target_rate: 0.05
    frames: 0
    threads: 1
    tests: 8
