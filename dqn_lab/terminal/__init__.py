"""What the terminal shows. It is all read from the run folders, so training knows nothing of it."""
