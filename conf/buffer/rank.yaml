# Transitions are drawn in proportion to rank^-alpha, where the largest error has rank 1.
sampler: rank
