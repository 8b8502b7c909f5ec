"""The textbook's claims, each judged on any study that holds its task and its variants."""
