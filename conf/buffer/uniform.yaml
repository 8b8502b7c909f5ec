# Every stored transition is equally likely.
sampler: uniform
