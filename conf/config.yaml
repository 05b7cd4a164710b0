defaults:
  - _self_
  - behavior: dqn
  - features: native
  - env: atari
  - experiment: null
  - launch: null
  - search: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

seed: 0
name: null          # a label for the run in comparisons
run_dir: null       # null: a folder under runs/, named after the settings
start_from: null    # a run whose settings this one takes, with all its work that still applies
until: report       # collect | discover | train | evaluate | report
workers: null       # emulator processes; null: one for each core that this job may use
device: auto        # auto | cpu | cuda
games: 16           # copies of the environment that play side by side
cycles: 1           # rounds of discovery; above 1, options collect the data for the next
replay_steps: null  # most steps kept of the play after collection; the oldest go first. null: all
checkpoint_seconds: 30
objective: null     # what a search optimizes, as a key of metrics.json: coverage.eigenoptions.cells

collect:
  policy: random    # random | ez_greedy | paper_starts (Atari) | exhaustive (mazes) | your class, as mine.Policy
  data: null        # a .npz file or a local Minari dataset, in place of playing
  rows: 25000       # distinct rows of T; null: all that `frames` gives
  frames: 1000000   # collection stops here, even with fewer rows

purposes:
  count: 8                  # or `all`
  at_most: null             # with count=all, a limit that a small maze need not reach
  laplacian: combinatorial  # combinatorial | normalized
  steered: false            # on RAM bits: only the bytes that the joystick steers, and no jump or lost life
  select: smoothest         # smoothest | largest | random | as_published | successor | neural | mine.Method
  kwargs: {}                # for the last three; add one with +purposes.kwargs.name=value
  vectors: null             # a .npy file of [count, features], used as given
  signs: both               # both | positive | fewer_terminal
  rarity: null              # on one-hot features: divide each side of a vector by visits ** rarity
  ignore_bytes: []          # RAM bytes that discovery may not see, such as a score

explore:
  frames: 2000000   # with cycles > 1, the budget for every emulator frame before evaluation
  stops: []         # [frames, cycles] at which the run ended before start_from lengthened it
  epsilon: 0.1      # chance of a random action while an option gathers data
  option_steps: 100 # mean length at which such an option is cut
  patience: null    # steps without a new highest value after which an option ends, wherever it is used
  stall: null       # steps without new potentials after which the explorer drops a learned option or a held action
  wander_steps: 15  # mean length of the εz-greedy stretch after it
  momentum: 0       # chance that the stretch holds the option's last action instead

evaluate:
  baselines: [random, ez_greedy, random_directions]
  cell: null        # your function from an observation to what coverage counts, as mine.cell
  seeds: 3
  frames: 32000     # for each seed and method
  starts: 24        # held-out states from which each option is run
  horizon: 200      # most steps of such a run
  score_frames: 9000  # length of the episode that gives an option's game score
  detailed: null    # most options that are run and scored; more are screened first
  screen_steps: 100 # length of a screening run
  studies: []       # of mazes: diffusion_time, q_learning, q_learning_tasks, discount, laplacian, sampling, proto_values
  episodes: 500     # of Q-learning in those studies,
  trials: 100       # its repetitions,
  tasks: 10         # and its pairs of start and goal
  downstream:       # an agent on the environment's own reward, which explores with the options
    frames: 0       # for each way of exploring, discovery included; 0: no such test
    tests: 8        # evenly spaced measurements of its score
    episodes: 30    # fresh ones, whose mean is the final score
    controls: [epsilon_greedy, ez_greedy]  # the same agent with these in place of options
    updates: 12000  # of its DQN, which the keys below also describe
    discount: 0.99
    hidden: [128, 128]
    batch_size: 128
    learning_rate: 0.001
    target_rate: 0.05
    threads: 1

report:
  format: png       # pdf: also each figure as a vector file, with its numbers as CSV

hydra:
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: ${oc.env:EIGENOPTIONS_SWEEP,runs/sweep}
    subdir: .
  job:
    chdir: false
