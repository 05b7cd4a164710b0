kind: dqn
discount: 0.9
lives: true         # a lost life ends an option and is never rewarded; with steered purposes, a jump too
step_cost: 0.1      # in root-mean-square rewards; makes terminating better than idling
hidden: [256, 256]
shared_trunk: true  # false: a whole network for each option
network: null       # your nn.Module, as mine.Network, in place of those two
updates: 6000       # in each cycle
batch_size: 128
learning_rate: 0.001
target_rate: 0.05
frames: 100000      # played while learning, when cycles=1
threads: 1          # of torch; results depend on this number
