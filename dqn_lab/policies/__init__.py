"""Using a trained policy: loading it, filming it, and exporting it."""
