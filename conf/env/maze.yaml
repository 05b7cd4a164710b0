# @package _global_
defaults:
  - override /behavior: value_iteration

env:
  kind: maze
  layout: four_rooms    # open_10x10, i_maze, four_rooms, or a text file
  episode_steps: 1000 # an episode is cut after so many

workers: 1              # a maze steps faster than a process starts

collect:
  policy: exhaustive
  rows: null

purposes:
  laplacian: normalized

evaluate:
  frames: 2000
  score_frames: 100
  studies: [diffusion_time]
