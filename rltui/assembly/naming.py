"""Gives each run the shortest name that tells it apart."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rltui.model.metric_names import name_words
from rltui.model.remote_path import host_of, remote_path

# Names that any job might use, and that therefore identify none.
_GENERIC = re.compile(
    r"""(?:train(?:er|ing)?|all|run|experiment|loss|reward|wandb|tb|lightning|tensorboard|ray)?[-_]?
    (?:(?:step|epoch|episode|iter|stats?|metrics?)[-_])*
    (?:metrics?|logs?|logging|state|history|progress|results?|outputs?|stats|scalars|events|info|cout|
    trajectory|curves?|losses|rewards|runs?|saves|)
    |train|val|eval|test|validation|mlflow|meta|files|data|out|nohup|stdout|stderr|console|monitor|mlruns|checkpoints?(?:[-_]\d+)?""",
    re.IGNORECASE | re.VERBOSE,
)
# Ids, seeds, dates and model sizes: they tell runs apart, but mean nothing without the name above them.
_ID_LIKE = re.compile(
    r"(?:version|seed|exp|trial|rank|attempt|s|v)?[-_]?\d[\d_:.-]*[bm]?|(?=.*\d)[0-9a-f]{8,}|[a-z]{3}\d\d_[\d-]{8}(?:_.*)?",
    re.IGNORECASE,
)
_FILLER = frozenset("v version seed exp experiment experiments trial job slurm final full new t".split())  # noqa: SIM905
_SUFFIX = re.compile(
    r"\.(?:jsonl?|ndjson|txt|log|out|err|csv|tsv|md|parquet|db|wandb)(?:\.gz)?$", re.IGNORECASE
)


class NameSource(NamedTuple):
    folder: Path
    file: str = ""  # empty if the folder is the run
    logged: str = ""  # what the log calls the run
    format: str = ""
    needs_parent: bool = False  # the folder's name is only an id


def name_runs(sources: Sequence[NameSource]) -> list[str]:
    """Each box's runs are named as they would be there. Where boxes share a name, the host comes first."""
    by_host: dict[str | None, list[int]] = defaultdict(list)
    for index, source in enumerate(sources):
        by_host[host_of(source.folder)].append(index)
    named = [
        (index, host, name)
        for host, indexes in by_host.items()
        for index, name in zip(
            indexes, _name_runs_of_one_box([_on_its_box(sources[i]) if host else sources[i] for i in indexes])
        )
    ]
    counts = Counter(name for *_, name in named)
    return [f"{host}:{name}" if host and counts[name] > 1 else name for _, host, name in sorted(named)]


def _on_its_box(source: NameSource) -> NameSource:
    remote = remote_path(source.folder)
    return source._replace(folder=Path("/", Path(remote.host).name, remote.rest)) if remote else source


def _name_runs_of_one_box(sources: Sequence[NameSource]) -> list[str]:
    parts = [_parts(source) for source in sources]
    chosen = [set(_distinctive_parts(mine, source.needs_parent)) for mine, source in zip(parts, sources)]
    beside_others = _beside_other_runs(sources)
    for source, places in zip(sources, chosen):
        if beside_others and source.folder in beside_others and min(places) > 2:
            places.add(2)
    _add_context(sources, parts, chosen)
    for _ in range(8):
        names = [_join(mine, places) for mine, places in zip(parts, chosen)]
        clashes: dict[str, list[int]] = defaultdict(list)
        for index, name in enumerate(names):
            clashes[name].append(index)
        groups = [group for group in clashes.values() if len(group) > 1]
        # Two logs in one folder are told apart by format if they can be, not as `result` and `progress`.
        groups = [group for group in groups if not _differ_by_format([sources[index] for index in group])]
        if not any([_add_differing_part(group, parts, chosen) for group in groups]):  # noqa: C419
            break
    return _numbered(names, sources)


def _add_context(sources: Sequence[NameSource], parts: list[tuple[str, ...]], chosen: list[set[int]]) -> None:
    """A name such as `log_v2` also gets the nearest informative folder that not all runs share."""
    folders = [source.folder.parts for source in sources] or [("/",)]
    # What the first and the last in order share, all do.
    shared = len(Path(os.path.commonpath([Path(*min(folders)), Path(*max(folders))])).parts) - 1
    for mine, places in zip(parts, chosen):
        if not any(_is_informative(mine[place]) for place in places):
            above = range(max(places) + 1, len(mine) - shared)
            places.update(islice((place for place in above if _is_informative(mine[place])), 1))


@lru_cache(maxsize=16384)
def _is_generic(part: str) -> bool:
    return _GENERIC.fullmatch(part) is not None


@lru_cache(maxsize=16384)
def _is_informative(part: str) -> bool:
    words = [word for word in name_words(part) if word.isalpha()]
    return not _ID_LIKE.fullmatch(part) and any(not _GENERIC.fullmatch(w) and w not in _FILLER for w in words)


def _beside_other_runs(sources: Sequence[NameSource]) -> set[Path]:
    """Folders such as `logs`, which do name a run where `logs_v2` lies beside them."""
    generic = {source.folder for source in sources if _is_generic(source.folder.name)}
    if not generic:
        return set()
    stems = {
        (str(folder).rpartition("/")[0], re.split(r"[\W_\d]", folder.name)[0])
        for folder in {source.folder for source in sources} - generic
    }
    return {folder for folder in generic if (str(folder.parent), folder.name) in stems}


def _differ_by_format(sources: list[NameSource]) -> bool:
    return len({source.folder for source in sources}) == 1 and len({o.format for o in sources}) == len(
        sources
    )


@lru_cache(maxsize=16384)
def _parts(source: NameSource) -> tuple[str, ...]:
    """The logged name, the file name, then the folders outwards. The first two may be empty."""
    logged = source.logged
    if logged.startswith(("/", "./", "../")):  # Hugging Face names a run by its whole `output_dir`
        logged = next((part for part in reversed(logged.split("/")) if _is_informative(part)), "")
    return (logged, _SUFFIX.sub("", source.file), *reversed(source.folder.parts[1:]))


@lru_cache(maxsize=16384)
def _distinctive_parts(parts: tuple[str, ...], needs_parent: bool) -> tuple[int, ...]:
    places = []
    for place, part in enumerate(parts):
        if part and (place == 0 or not _GENERIC.fullmatch(part)):
            places.append(place)
            if place == 0 or not (_ID_LIKE.fullmatch(part) or (needs_parent and place == 2)):
                break
    return tuple(places) or (next((place for place, part in enumerate(parts) if part), 0),)


def _add_differing_part(group: list[int], parts: list[tuple[str, ...]], chosen: list[set[int]]) -> bool:
    """Add the nearest part in which runs of one name differ, preferring one that is not generic."""
    outer = {
        index: next(
            (
                p
                for p in range(max(chosen[index]) + 1, len(parts[index]))
                if not _GENERIC.fullmatch(parts[index][p])
            ),
            0,
        )
        for index in group
    }
    if len({len(parts[index]) for index in group}) > 1 and len({parts[i][p] for i, p in outer.items()}) > 1:
        for index, place in outer.items():
            chosen[index].update([place] if place else [])
        return True
    depth = max(len(parts[index]) for index in group)
    columns = [[parts[i][place] if place < len(parts[i]) else "" for i in group] for place in range(depth)]
    differing = [
        place
        for place, column in enumerate(columns)
        if len(set(column)) > 1 and any(part and place not in chosen[i] for i, part in zip(group, column))
    ]
    if not differing:
        return False
    place = min(differing, key=lambda place: all(_GENERIC.fullmatch(part) for part in columns[place]))
    for index, part in zip(group, columns[place]):
        if part:
            chosen[index].add(place)
    return True


def _join(parts: tuple[str, ...], places: set[int]) -> str:
    return "/".join(parts[place] for place in sorted(places, reverse=True)) or "run"


def _numbered(names: list[str], sources: Sequence[NameSource]) -> list[str]:
    """Of runs that still share a name, the first by format keeps it."""
    taken: dict[str, list[str]] = defaultdict(list)
    unique = list(names)
    for index in sorted(range(len(names)), key=lambda index: (sources[index].format, sources[index].file)):
        name, format_id = names[index], sources[index].format
        if taken[name]:
            unique[index] += f" #{len(taken[name]) + 1}" if format_id in taken[name] else f" ({format_id})"
        taken[name].append(format_id)
    return unique
