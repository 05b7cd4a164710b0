# One-hot cells that are found in Atari RAM without annotations.
kind: cells
width: 8        # of a cell, in units of the coordinate bytes
context: true   # tell rooms, inventories and the like apart
progress: true  # false: only rooms
