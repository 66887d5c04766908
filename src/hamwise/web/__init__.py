"""`hamwise web`: the console.

The `server` runs the `app` behind its `guard`. Each of the `screens` reads from the filter and
fills a template; the `actions` change something, and leave a notice that can undo it.
"""
