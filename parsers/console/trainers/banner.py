"""What a banner says of the run: the start of verl's config, and the planned steps."""

from __future__ import annotations

import re

CONFIG_START = "{'actor_rollout_ref':"
_TOTAL = re.compile(r"Total (?:training|optimization) steps\s*[:=]\s*(\d[\d,]{0,18})")


def total_in(line: str) -> float | None:
    found = _TOTAL.search(line)
    return float(found[1].replace(",", "")) if found else None
