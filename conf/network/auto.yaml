# mlp without an image, minatar for one under 36 pixels a side, and nature for a larger one.
torso: auto
