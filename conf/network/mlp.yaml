# Dense layers alone, on everything flattened.
torso: mlp
