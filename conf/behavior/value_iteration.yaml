kind: value_iteration
discount: 0.9       # of the intrinsic rewards
lives: false        # true: a lost life ends an option, and is never rewarded
motion: false       # with features=cells: plan on exact positions and the bytes that predict motion
contexts: true      # with motion: plan for each inventory and the like, which the planner finds in the RAM
timing: true        # with motion: wait for a safe moment at a gate or an enemy
least_chance: 0     # outcomes rarer than this are not planned for
tolerance: 1e-13    # sweeps end when no value changes by more than this share
