"""The stages: collect, discover, train, evaluate."""
