"""Finding one picture under two ids. A model scored on a copy of what it learnt proves nothing."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hemalux_domain.cohort import Cohort, Member

# Of the usual distance to the nearest person of another class, who cannot be a copy.
_NEAR_WITH_IDS = 0.12
_NEAR_WITHOUT_IDS = 0.35
_NEIGHBOURS = 10
_ROWS_AT_ONCE = 512


def find_copies(cohort: Cohort) -> list[list[int]]:
    """Sets of two or more members, by position, whose frames are the same or nearly so."""
    members = cohort.members
    leader = list(range(len(members)))

    def leader_of(member: int) -> int:
        while leader[member] != member:
            leader[member] = member = leader[leader[member]]
        return member

    for pair in (*_identical(members), *_nearly_identical(members, cohort.people_identified)):
        first, second = sorted(map(leader_of, pair))
        leader[second] = first
    sets: dict[int, list[int]] = {}
    for member in range(len(members)):
        sets.setdefault(leader_of(member), []).append(member)
    return [found for found in sets.values() if len(found) > 1]


def merge_copies(cohort: Cohort) -> tuple[Member, ...]:
    """Each set counts as its first member, who takes the others' frames if their labels agree."""
    members = dict(enumerate(cohort.members))
    for first, *others in find_copies(cohort):
        kept, copies = members[first], [members.pop(other) for other in others]
        frames = [each.frames for each in (kept, *copies) if each.label == kept.label]
        members[first] = replace(kept, frames=np.concatenate(frames), first_visit=kept.first_frames)
    return tuple(members.values())


def _identical(members: Sequence[Member]) -> list[tuple[int, int]]:
    owners: dict[int, int] = {}
    return [
        (owner, index)
        for index, member in enumerate(members)
        for frame in member.frames
        if (owner := owners.setdefault(hash(frame.tobytes()), index)) != index
    ]


def _nearly_identical(members: Sequence[Member], identified: bool) -> list[tuple[int, int]]:
    """Compared at 8×8, where noise and JPEG's marks have mostly averaged out."""
    labels = np.unique([member.label for member in members], return_inverse=True)[1]
    if not labels.any():
        return []
    firsts = np.stack([member.frames[0] for member in members])
    blocks = firsts.reshape(len(members), 8, firsts.shape[1] // 8, 8, -1, 3)
    points = blocks.mean(axis=(2, 4), dtype=np.float32).reshape(len(members), -1)
    points -= points.mean(axis=0)
    norms = np.square(points).sum(axis=1)

    def squared_distances(rows: slice) -> np.ndarray:
        return norms[rows, None] + norms - 2 * points[rows] @ points.T

    sample = slice(None, None, 1 + len(points) // _ROWS_AT_ONCE)
    others = np.where(labels[sample, None] != labels, squared_distances(sample), np.inf)
    limit = (_NEAR_WITH_IDS if identified else _NEAR_WITHOUT_IDS) ** 2 * np.median(
        others.min(axis=1)
    )
    pairs = []
    for start in range(0, len(points), _ROWS_AT_ONCE):
        distances = squared_distances(slice(start, start + _ROWS_AT_ONCE))
        for row in np.flatnonzero((distances < limit).sum(axis=1) > 1):
            own, own_limit = distances[row], limit
            if identified:  # classes that look very different must not make classmates seem alike
                neighbour = np.sort(own)[min(_NEIGHBOURS, len(own) - 1)]
                own_limit = min(limit, _NEAR_WITH_IDS**2 * neighbour)
            # Joining each to its first and its last match is enough to connect a cluster.
            close = np.flatnonzero(own < own_limit)
            pairs += [(int(start + row), int(other)) for other in (*close[:1], *close[-1:])]
    return pairs
