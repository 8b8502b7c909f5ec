# Data-efficient Rainbow's two 5×5 convolutions.
torso: efficient
