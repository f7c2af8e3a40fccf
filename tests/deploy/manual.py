"""What the pages under docs/ say."""

import re

from processes import ROOT


def section(page, heading):
    """Its text, up to the next heading of any level."""
    text = (ROOT / "docs" / page).read_text()
    return re.search(rf"^##+ {heading}\n(.*?)(?=^##|\Z)", text, re.MULTILINE | re.DOTALL)[1]


def shell_blocks(page, heading):
    return re.findall(r"```sh\n(.*?)```", section(page, heading), re.DOTALL)
