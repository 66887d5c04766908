"""A module for each screen. Each has `routes`, and a template of its own name."""
