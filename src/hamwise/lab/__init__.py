"""Measuring filters as the TREC spam track did.

`corpus` lists labelled mail, `runs` puts a real filter through it, and `results` holds what any
filter said. `measures` needs no extra; `bootstrap`, `plots` and `report` need the `lab` extra.
"""
