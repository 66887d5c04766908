"""The default model: a glance at every message, and a close reading of the doubtful ones."""
