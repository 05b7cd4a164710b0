kind: lookahead
origin: null        # the state from which gains are measured; null: last_tried with as_published, otherwise present
