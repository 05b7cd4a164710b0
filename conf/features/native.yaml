# RAM bits on Atari, one-hot for discrete observations, otherwise the observation itself.
kind: native
