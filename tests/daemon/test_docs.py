import re

from needs import REPOSITORY

from hamwise.config import serve


def test_the_recipes_show_the_very_files_that_are_tested():
    page = (REPOSITORY / "docs/recipes.md").read_text()
    shown = dict(re.findall(r"`(contrib/\S+)`:\n\n```\w+\n(.*?)```", page, re.DOTALL))
    assert len(shown) > 5
    assert shown == {name: (REPOSITORY / name).read_text() for name in shown}
    for path in (REPOSITORY / "contrib").rglob("*"):
        assert path.is_dir() or path.name in page


def test_every_setting_is_explained():
    page = (REPOSITORY / "docs/daemon.md").read_text()
    assert [name for name in serve.OPTIONS if f"`{name}" not in page] == []
