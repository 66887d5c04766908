"""The mathematics. `base` has the one interface, and `spec` the list of models."""
