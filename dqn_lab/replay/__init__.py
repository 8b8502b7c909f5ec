"""Replay for a pack of seeds, on the host."""
