"""Keeping a mailbox sorted, and learning from what its owner does with it."""
