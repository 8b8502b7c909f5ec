# Dense layers on a flat observation.
torso: mlp
