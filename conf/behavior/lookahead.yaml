kind: lookahead
# Gains are measured from the `present` state, or from the `last_tried` action's, as the authors' code does.
# null: last_tried with purposes.select=as_published, and otherwise present.
origin: null
