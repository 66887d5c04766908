"""Coverage-guided fuzzing of everything that parses outside input: `python -m fuzz`."""
