"""Making and stepping Gymnasium environments."""
