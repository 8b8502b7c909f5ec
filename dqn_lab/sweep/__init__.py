"""From configs to trained runs: studies, packs, worker processes, launchers and search."""
