"""From Hydra's YAML, or a saved config, to checked and frozen dataclasses."""
