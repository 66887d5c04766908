"""Bratko and Filipič's filters: a compression model for each class."""
