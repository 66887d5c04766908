"""The journal of lessons, which is the truth, and snapshots of models, which are a cache."""
