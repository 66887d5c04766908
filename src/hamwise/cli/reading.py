"""Files of mail shared out among the cores, for the commands that read a lot of it."""

from __future__ import annotations

from hamwise.filter.workers import cores, in_order
from hamwise.mail.mailboxes.messages import sections

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import TypeVar

    from hamwise.mail.mailboxes.messages import Section

    #: Places in the list of files, each with the section of the file to read, or None for all.
    Task = list[tuple[int, Section | None]]
    Result = TypeVar("Result")

FILES_A_TASK = 64
# Fewer tasks than this are done sooner than a worker starts.
_TASKS_A_WORKER = 2


def shared_out(
    work: Callable[[Task], Iterable[Result]],
    listed: list[tuple[str, int]],
    jobs: int | None = None,
) -> Iterator[Result]:
    """The results of all tasks, in the order of the files. `listed` is what `files` gives."""
    tasks = _tasks(listed)
    jobs = min(jobs or cores(), len(tasks) // _TASKS_A_WORKER)
    if jobs > 1:
        yield from in_order(work, tasks, jobs)
    else:
        for task in tasks:
            yield from work(task)


class Sources:
    """Names messages in the order of their results: a worker cannot number those of a section."""

    def __init__(self, listed: list[tuple[str, int]]) -> None:
        self._listed = listed
        self._place = self._number = 0

    def next(self, place: int, one_of_several: bool) -> str:
        self._number = self._number + 1 if place == self._place else 1
        self._place, path = place, self._listed[place][0]
        return f"{path}:{self._number}" if one_of_several else path


def _tasks(listed: list[tuple[str, int]]) -> list[Task]:
    tasks: list[Task] = [[]]
    for place, file in enumerate(listed):
        # Among many files few are big, and asking each for its size would slow all.
        if len(listed) <= FILES_A_TASK and (parts := sections(*file)):
            tasks += [[(place, part)] for part in parts]
            tasks.append([])
            continue
        if len(tasks[-1]) == FILES_A_TASK:
            tasks.append([])
        tasks[-1].append((place, None))
    return [task for task in tasks if task]
