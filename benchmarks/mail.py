"""The mail that the benchmarks run on."""

import functools

import corpora

Mail = list[tuple[bytes, str]]


@functools.cache
def corpus(name: str) -> Mail:
    """A public corpus as (raw message, label), in the order of its index."""
    folder = corpora.unpacked(name)
    return [(path.read_bytes(), label) for path, label in corpora.labelled_paths(folder)]
