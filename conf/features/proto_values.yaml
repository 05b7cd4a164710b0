# Eigenvectors of a graph over sampled continuous observations, each dimension standardized.
kind: proto_values
functions: 16       # eigenvectors that serve as features
graph: knn        # joins each state to its nearest neighbours, or to all within a radius
neighbors: 10       # of each state in a knn graph
radius: 0.1         # of a radius graph, in standard deviations
samples: 50000    # most states in the graph
