seed: 0
name: null
run_dir: downstream
start_from: null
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
  game: pong
  frame_skip: 4
  sticky: 0.25
  episode_frames: 600
features:
  kind: cells
  width: 8
  context: true
collect:
  policy: random
  data: null
  rows: null
  frames: 2000
purposes:
  count: 2
  at_most: null
  laplacian: normalized
  steered: false
  select: smoothest
  kwargs: {}
  vectors: null
  signs: positive
  rarity: 2.0
  ignore_bytes: []
behavior:
  kind: value_iteration
  discount: 0.997
  lives: true
  motion: true
  routes: false
  least_chance: 0.05
  tolerance: 0.0001
explore:
  frames: 3200
  stops: []
  epsilon: 0.0
  option_steps: 400
  momentum: 0.5
  patience: 24
  stall: null
  wander_steps: 15
evaluate:
  baselines:
  - ez_greedy
  cell: null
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
    - 4
    updates: 24
    batch_size: 128
    learning_rate: 0.001
    target_rate: 0.05
    frames: 6000
    threads: 1
    tests: 2
    episodes: 1
    controls: []
report:
  format: png
