defaults:
  - _self_
  - behavior: dqn
  - features: native
  - env: atari
  - optional tuned: ${env}_${behavior}
  - experiment: null
  - launch: null
  - search: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

seed: 0             # fixes every random number
name: null          # a label for the run in comparisons
run_dir: null       # null: a folder under runs/, named after the settings
start_from: null    # a run whose settings this one takes, with all its work that still applies
until: report       # the last stage to run
workers: null       # emulator processes; null: one for each core that this job may use
device: auto        # where torch learns; auto takes a CUDA device if there is one
games: 16           # copies of the environment that play side by side
cycles: 1           # rounds of discovery; above 1, options collect the data for the next. null: as many as fit
replay_steps: null  # most steps kept of the play after collection; the oldest go first. null: all
checkpoint_seconds: 30  # between saves of an unfinished stage
objective: null     # what a search optimizes, as a key of metrics.json: coverage.eigenoptions.cells

collect:
  policy: random    # who plays: random, ez_greedy, paper_starts (Atari), exhaustive (mazes), or your mine.Policy
  data: null        # a .npz file or a local Minari dataset, in place of playing
  rows: 25000       # distinct rows of T; null: all that `frames` gives
  frames: 1000000   # collection stops here, even with fewer rows

purposes:
  count: 8                  # eigenpurposes, or `all`
  at_most: null             # with count=all, a limit that a small maze need not reach
  laplacian: combinatorial  # normalized divides by the covariance of the features
  steered: false            # on RAM bits: only the bytes that the joystick steers, and no jump or lost life
  select: smoothest         # smoothest, largest, random, as_published, successor, neural, or your mine.Method
  kwargs: {}                # arguments of successor, neural or your method; add one with +purposes.kwargs.name=value
  vectors: null             # a .npy file of [count, features], used as given
  signs: both               # which options each purpose gives: one that climbs it, one that descends it, or both
  rarity: null              # on one-hot features: divide each side of a vector by visits ** rarity
  ignore_bytes: []          # RAM bytes that discovery may not see, such as a score

explore:
  frames: 2000000   # with several cycles, the budget for every emulator frame before evaluation
  cycle_frames: 16000 # with cycles=null, the length of a cycle, until 2% of the frames so far is more
  stops: []         # [frames, cycles] at which the run ended before start_from lengthened it
  epsilon: 0.1      # chance of a random action while an option gathers data
  option_steps: 100 # mean length at which an option is cut while it gathers data
  greed: 0          # the explorer draws an option by its value to this power; 0: all alike
  patience: null    # steps without a new highest value after which an option ends, wherever it is used
  stall: null       # steps without new potentials after which the explorer drops a learned option or a held action
  wander_steps: 15  # mean length of the stretch of εz-greedy after each option
  momentum: 0       # chance that this stretch holds the option's last action instead

evaluate:
  baselines: [random, ez_greedy, random_directions] # what the options are compared with; also counts, or your mine.Policy
  cell: null        # your function from an observation to what coverage counts, as mine.cell
  seeds: 3          # repetitions of the play that measures frozen coverage
  frames: 32000     # of that play, for each seed and method
  starts: 24        # held-out states from which each option is run
  horizon: 200      # most steps of an option's run from a held-out state
  score_frames: 9000  # length of the episode that gives an option's game score
  detailed: null    # most options that are run and scored; more are screened first
  screen_steps: 100 # length of a screening run
  studies: []       # the paper's measurements on mazes
  episodes: 500     # of Q-learning in those studies
  trials: 100       # repetitions of that Q-learning
  tasks: 10         # pairs of start and goal in the study q_learning_tasks
  downstream:       # an agent on the environment's own reward, which explores with the options
    frames: 0       # the budget of each way of exploring, discovery included; 0: no agent
    tests: 8        # evenly spaced measurements of the agent's score
    episodes: 30    # fresh episodes, whose mean is the final score
    controls: [epsilon_greedy, ez_greedy]  # the same agent with these in place of options
    updates: 20000  # gradient steps of the agent's DQN; fewer while its plans score far more
    discount: 0.99  # of that DQN's returns
    hidden: [128, 128] # widths of its layers
    batch_size: 128 # transitions in each of its updates
    learning_rate: 0.001 # its highest rate
    target_rate: 0.05 # share by which its target network follows in each update
    threads: 1      # of torch; results depend on this number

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
