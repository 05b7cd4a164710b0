seed: 0
run_dir: stored/gym
until: evaluate
workers: 1
device: auto
games: 2
cycles: 1
replay_steps: null
checkpoint_seconds: 30.0
objective: null
env:
  kind: gym
  id: MountainCar-v0
  kwargs: {}
  episode_steps: null
features:
  kind: native
collect:
  policy: random
  rows: null
  frames: 300
purposes:
  count: 1
  at_most: 8
  laplacian: combinatorial
  select: smoothest
  signs: both
  rarity: null
  ignore_bytes: []
behavior:
  discount: 0.9
  hidden:
  - 4
  updates: 20
  batch_size: 128
  learning_rate: 0.001
  target_rate: 0.05
  frames: 200
  threads: 1
  kind: dqn
  lives: false
  step_cost: 0.1
  shared_trunk: true
explore:
  frames: 2000000
  epsilon: 0.1
  option_steps: 100
  momentum: 0.0
  patience: null
  wander_steps: 15
evaluate:
  baselines:
  - random
  - ez_greedy
  - random_directions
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
