kind: lookahead
