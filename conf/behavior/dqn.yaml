kind: dqn
discount: 0.9       # of the intrinsic rewards
lives: true         # a lost life ends an option and is never rewarded; with steered purposes, a jump too
free_jumps: false   # true: such a jump is worth 0 and the option goes on, so it can climb again and again
step_cost: 0.1      # in root-mean-square rewards; makes terminating better than idling
hidden: [256, 256]  # widths of the layers
shared_trunk: true  # false: a whole network for each option
network: null       # your nn.Module, as mine.Network, in place of our layers
updates: 6000       # gradient steps in each cycle
batch_size: 128     # transitions in each update
learning_rate: 0.001 # the highest rate; it falls to 0 in the second half
target_rate: 0.05   # share by which the target network follows in each update
frames: 100000      # played while learning, when cycles=1
threads: 1          # of torch; results depend on this number
