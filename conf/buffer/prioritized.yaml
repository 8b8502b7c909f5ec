# Transitions are drawn in proportion to (|error| + epsilon)^alpha.
sampler: prioritized
