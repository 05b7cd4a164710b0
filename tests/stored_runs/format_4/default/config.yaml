seed: 0
name: null
run_dir: default
start_from: null
until: evaluate
workers: 1
device: auto
games: 3
cycles: 1
replay_steps: null
checkpoint_seconds: 30.0
objective: null
env:
  kind: atari
  game: freeway
  frame_skip: 4
  sticky: 0.25
  episode_frames: 108000
features:
  kind: native
collect:
  policy: ez_greedy
  data: null
  rows: 600
  frames: 1000000
purposes:
  count: 2
  at_most: null
  laplacian: normalized
  steered: true
  select: smoothest
  kwargs: {}
  vectors: null
  signs: both
  rarity: null
  ignore_bytes: []
behavior:
  discount: 0.9
  hidden:
  - 16
  updates: 30
  batch_size: 128
  learning_rate: 0.001
  target_rate: 0.05
  frames: 600
  threads: 1
  kind: dqn
  lives: true
  free_jumps: false
  step_cost: 0.1
  shared_trunk: true
  network: null
explore:
  frames: 2000000
  cycle_frames: 16000
  stops: []
  epsilon: 0.1
  option_steps: 100
  greed: 2.0
  momentum: 0.7
  patience: null
  stall: 10
  wander_steps: 4
evaluate:
  baselines:
  - random
  - ez_greedy
  - random_directions
  cell: null
  seeds: 2
  frames: 400
  starts: 2
  horizon: 10
  score_frames: 80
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
    updates: 20000
    batch_size: 128
    learning_rate: 0.001
    target_rate: 0.05
    frames: 0
    threads: 1
    tests: 8
    episodes: 30
    controls:
    - epsilon_greedy
    - ez_greedy
report:
  format: png
