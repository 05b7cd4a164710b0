seed: 0
name: null
run_dir: neural
start_from: null
until: evaluate
workers: 1
device: auto
games: 2
cycles: 1
replay_steps: null
checkpoint_seconds: 30.0
objective: null
env:
  kind: maze
  layout: four_rooms
  episode_steps: 1000
features:
  kind: native
collect:
  policy: exhaustive
  data: null
  rows: null
  frames: 1000000
purposes:
  count: 2
  at_most: null
  laplacian: normalized
  steered: false
  select: neural
  kwargs:
    updates: 5
    hidden:
    - 4
  vectors: null
  signs: both
  rarity: null
  ignore_bytes: []
behavior:
  kind: value_iteration
  discount: 0.9
  lives: false
  motion: false
  routes: false
  least_chance: 0.0
  tolerance: 1.0e-13
explore:
  frames: 2000000
  stops: []
  epsilon: 0.1
  option_steps: 100
  momentum: 0.0
  patience: null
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
    - 128
    - 128
    updates: 12000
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
