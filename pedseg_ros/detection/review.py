"""Spends the judge's time in a video: on newcomers in doubt first, then on old opinions."""

from collections.abc import Sequence
from typing import NamedTuple

from pedseg_ros.detection.judge import Judge, cases, score_logit
from pedseg_ros.records import Detection, Frame

_FIRST_LIFE, _GROWTH, _LONGEST_LIFE = 0.099, 4, 2.0  # s for which an opinion stands
_CHANGE = 2.0  # in the verified score's logit, after which it does not


class Opinion(NamedTuple):
    """The judge's recent mean `logit` of someone.

    It was last asked at `stamp`, when their verified score had the logit `verified`.
    """

    logit: float
    stamp: float
    verified: float
    life: float


def reviewed(
    judge: Judge,
    frame: Frame,
    found: Sequence[Detection],
    opinions: Sequence[Opinion | None],
    most: int,
) -> list[tuple[Detection, Opinion | None]]:
    """`found` with judged scores, and their `opinions`, of which at `most` so many are new."""
    opinions = list(opinions)
    doubtful = cases(found)
    urgencies = {n: _urgency(found[n], opinions[n], frame.stamp) for n in doubtful}
    for n in sorted(filter(urgencies.get, doubtful), key=lambda n: -urgencies[n])[:most]:
        logit, life = judge.opinion(frame.image, found[n].box), _FIRST_LIFE
        if earlier := opinions[n]:
            logit, life = (logit + earlier.logit) / 2, min(_GROWTH * earlier.life, _LONGEST_LIFE)
        opinions[n] = Opinion(logit, frame.stamp, score_logit(found[n]), life)
    return [
        (judge.weighed(one, opinion.logit) if opinion and n in doubtful else one, opinion)
        for n, (one, opinion) in enumerate(zip(found, opinions, strict=True))
    ]


def _urgency(found: Detection, opinion: Opinion | None, now: float) -> float:
    """Zero while the opinion stands."""
    if opinion is None:
        return 1 + found.score
    if abs(score_logit(found) - opinion.verified) > _CHANGE:
        return 1.0
    return max(1 - opinion.life / max(now - opinion.stamp, 1e-6), 0.0)
