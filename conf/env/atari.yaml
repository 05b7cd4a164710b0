# @package _global_
env:
  kind: atari
  game: freeway     # any game that ale-py bundles
  frame_skip: 4     # frames for each action
  sticky: 0.25            # chance, in each frame, that the last action is held
  episode_frames: 108000 # an episode is cut after so many

# What the method adds on Atari. experiment=plain takes it back.
collect:
  policy: ez_greedy

purposes:
  laplacian: normalized
  steered: true

explore:
  stall: 10
  wander_steps: 4
  momentum: 0.7
