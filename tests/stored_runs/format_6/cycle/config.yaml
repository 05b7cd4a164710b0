seed: 0
name: null
run_dir: cycle
start_from: null
until: evaluate
workers: 1
device: auto
games: 2
cycles: null
replay_steps: null
checkpoint_seconds: 30.0
objective: null
env:
  kind: atari
  game: montezuma_revenge
  frame_skip: 4
  sticky: 0.25
  episode_frames: 108000
features:
  kind: cells
  width: 8
  context: true
  progress: false
collect:
  policy: ez_greedy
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
  contexts: true
  timing: true
  least_chance: 0.05
  tolerance: 0.01
explore:
  frames: 4000
  cycle_frames: 1000
  stops: []
  epsilon: 0.0
  option_steps: 1000
  greed: 0.0
  momentum: 0.0
  patience: 48
  stall: null
  wander_steps: 15
evaluate:
  baselines:
  - ez_greedy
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
