"""Finding one picture under two ids. A model scored on a copy of what it learnt proves nothing."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hemalux_domain.cohort import Cohort, Member

# Of the usual distance to the nearest person of another class, who cannot be a copy.
_NEAR_WITH_IDS = 0.12
_NEAR_WITHOUT_IDS = 0.35
_ROWS_AT_ONCE = 512


def find_copies(cohort: Cohort) -> list[list[int]]:
    """Sets of two or more members, by position, whose frames are the same or nearly so."""
    members = cohort.members
    leader = list(range(len(members)))

    def leader_of(member: int) -> int:
        while leader[member] != member:
            leader[member] = member = leader[leader[member]]
        return member

    near = _NEAR_WITH_IDS if cohort.people_identified else _NEAR_WITHOUT_IDS
    for pair in (*_identical(members), *_nearly_identical(members, near)):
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


def _nearly_identical(members: Sequence[Member], near: float) -> list[tuple[int, int]]:
    """Compared at 8×8, where noise and JPEG's marks have mostly averaged out."""
    labels = np.unique([member.label for member in members], return_inverse=True)[1]
    if not labels.any():
        return []
    firsts = np.stack([member.frames[0] for member in members]).astype(np.float32)
    points = firsts.reshape(-1, 8, 4, 8, 4, 3).mean(axis=(2, 4)).reshape(len(members), -1)
    points -= points.mean(axis=0)
    norms = np.square(points).sum(axis=1)

    def squared_distances(rows: slice) -> np.ndarray:
        return norms[rows, None] + norms - 2 * points[rows] @ points.T

    sample = slice(None, None, 1 + len(points) // _ROWS_AT_ONCE)
    others = np.where(labels[sample, None] != labels, squared_distances(sample), np.inf)
    limit = near**2 * np.median(others.min(axis=1))
    pairs = []
    for start in range(0, len(points), _ROWS_AT_ONCE):
        close = squared_distances(slice(start, start + _ROWS_AT_ONCE)) < limit
        # Joining each to its first and its last match is enough to connect a cluster.
        for row in np.flatnonzero(close.sum(axis=1) > 1):
            pairs += [
                (int(start + row), int(other)) for other in np.flatnonzero(close[row])[[0, -1]]
            ]
    return pairs
