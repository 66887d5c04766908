"""`hamwise serve`: sockets, and the processes that answer on them.

The `supervisor` opens the `listeners` and forks each `worker`. A worker has one `service`, which is
the filter and its threads. For each client it has a `stream`, which moves the bytes, and a
`connection` of the right protocol (`spamd`, `milter` or `http`), which answers them.
"""
