"""Wire formats, as parsers without I/O.

A parser's `feed` takes whatever bytes have arrived and yields events. The message itself comes as
pieces of `bytes`, so that no parser ever holds a whole one.
"""
