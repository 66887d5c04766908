"""The history of verdicts.

A verdict becomes a row (`rows`), which the `recorder` queues, so that no mail waits for a
database. The `tables` take rows in batches and drop old ones, and `queries` finds them again.
"""

#: The history's folder in a home, and the one in it where rows wait for the database.
FOLDER, PENDING = "history", "pending"
