"""Bytes to what a model reads; verdict headers; mailboxes."""
