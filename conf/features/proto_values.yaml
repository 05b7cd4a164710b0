# Eigenvectors of a graph over sampled continuous observations, each dimension standardized.
kind: proto_values
functions: 16
graph: knn        # knn | radius
neighbors: 10
radius: 0.1
samples: 50000    # most states in the graph
