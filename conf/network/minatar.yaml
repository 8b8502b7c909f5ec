# One 3×3 convolution of 16 channels.
torso: minatar
