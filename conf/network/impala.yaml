# IMPALA's 15 convolutions, in residual blocks.
torso: impala
