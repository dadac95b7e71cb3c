"""The rows of the Metrics pane: metrics, grouped by their prefixes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

# With more metrics than this, their groups start folded.
OPEN_GROUPS_UP_TO = 40


class MetricRow(NamedTuple):
    key: str  # a metric, or a prefix that ends in a slash
    label: str
    members: tuple[str, ...] = ()  # of a group
    is_open: bool = False
    in_group: bool = False


def metric_rows(metrics: Sequence[str], toggled: frozenset[str], all_open: bool) -> list[MetricRow]:
    """Each group stands where its most important member would."""
    prefixes = {name.partition("/")[0] for name in metrics}
    # A tracker's prefix on most names, such as `train/`, groups nothing.
    common = next((f"{p}/" for p in prefixes if p == "train" and len(prefixes) < 4), "")
    groups: dict[str, list[str]] = {}
    for name in metrics:
        head = common if name.startswith(common) else ""
        prefix, slash, _ = name[len(head) :].partition("/")
        groups.setdefault(head + prefix + slash, []).append(name)
    rows = []
    for key, members in groups.items():
        if len(members) == 1:
            rows.append(MetricRow(members[0], members[0]))
            continue
        is_open = all_open or (len(metrics) <= OPEN_GROUPS_UP_TO) != (key in toggled)
        rows.append(MetricRow(key, key, tuple(members), is_open))
        if is_open:
            rows.extend(MetricRow(name, name.removeprefix(key), in_group=True) for name in members)
    return rows
