"""`hamwise serve`: sockets, and the processes that answer on them.

The `supervisor` opens the `listeners` and forks each `worker`. A worker has one `service`,
which is the filter and its threads, and a `connection` of the right protocol for each client.
"""
