"""docs/settings.md is made from the code. To rewrite it, run this file as a program."""

import json
import re
from pathlib import Path

from hamwise import config
from hamwise.config.settings import OPTIONS

PAGE = Path(__file__).resolve().parents[1] / "docs" / "settings.md"
FILES = ("verdicts", "lessons", "accounts", "watch", "serve")
OPENING = """\
# Settings

Settings are in `config.toml` in the [home](storage.md). Every one is optional, and a mistyped name
is refused with the nearest right one.

```toml
ham_cost = 30
never_spam = ["bank.example", "ann@club.example"]
```

This table is made from the code by `python tests/test_settings_page.py`.

| Setting | Default | Allowed | Meaning |
| --- | --- | --- | --- |
"""


def meanings():
    for name in FILES:
        source = Path(config.__file__).with_name(f"{name}.py").read_text()
        for comment, setting in re.findall(r'((?:    #: .*\n)+)    "(\w+)": ', source):
            yield setting, " ".join(comment.replace("#:", "").split())


def page():
    rows = []
    for name, meaning in meanings():
        option = OPTIONS[name]
        allowed = option._allowed() if option.words or option.between else ""
        rows.append(f"| `{name}` | `{json.dumps(option.default)}` | {allowed} | {meaning} |\n")
    return OPENING + "".join(rows)


def test_the_page_has_every_setting_as_it_is_now():
    assert sorted(dict(meanings())) == sorted(OPTIONS)
    assert PAGE.read_text() == page()


if __name__ == "__main__":
    PAGE.write_text(page())
