# @package _global_
env:
  kind: gym
  id: MountainCar-v0    # any id that gymnasium.make accepts, `module:Id` included
  kwargs: {}            # for gymnasium.make; add one with +env.kwargs.name=value
  episode_steps: null   # null: the environment's own time limit

collect:
  frames: 50000

purposes:
  count: all            # a small observation has few
  at_most: 8
