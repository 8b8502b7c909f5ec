"""The run folder, and its mirror in Weights & Biases."""
