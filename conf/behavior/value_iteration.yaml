kind: value_iteration
discount: 0.9
lives: false        # true: a lost life ends an option, and is never rewarded
