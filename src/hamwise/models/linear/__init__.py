"""Linear models over hashed 4-grams, which the cascade, the guard and personal filters share."""
