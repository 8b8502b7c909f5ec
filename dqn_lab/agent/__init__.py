"""The one agent: its network, value heads, losses, exploration and optimiser."""
