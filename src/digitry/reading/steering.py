"""Spelling a line again as the one number that the user expects, from the frames that its looks have kept."""

from collections.abc import Sequence
from dataclasses import replace

from digitry.imaging.lines import BREAK, LETTERS
from digitry.reading.frames import Layout
from digitry.reading.merging import Parse
from digitry.reading.patterns import Expectation
from digitry.reading.spelling import Spelling, closed_up
from digitry.reading.views import Look
from digitry.reading.voting import Ballot, Glyph, Votes, count, place

SURPRISE = 0.04
"""The odds, before looking, of a text that the user rules out against one that the user expects."""
PLAUSIBLE = 0.02
"""If no expected text is as likely as this, the picture plainly shows something else."""
SETTLED = 0.9
"""Where the expected texts have this share of the vote already, a steered search would add nothing."""
_PASSED_OVER = str.maketrans("", "", BREAK + LETTERS + "$€£¥%°")


def steer(
    looks: Sequence[Look], layout: Layout, expectation: Expectation, parse: Parse
) -> tuple[list[Glyph], bool] | None:
    """The line's number, if it has one, and whether that is as expected.

    By Bayes' rule, with the texts that the user rules out made unlikely but not impossible.
    """

    def number_in(text: str) -> str:
        return max(filter(parse, text.split()), key=len, default="")

    def acceptable(votes: Votes) -> dict[str, str]:
        notations = ((text, parse(number_in(text))) for text in votes)
        return {text: reading for text, own in notations if own and (reading := expectation.accept(own.text))}

    ballots = [_ballot(look, look.spellings, expectation) for look in looks]
    accepted = acceptable(votes := count(ballots))
    if expectation and sum(votes[text] for text in accepted) < SETTLED:
        ballots = [
            _ballot(look, look.spellings | _steered(look, layout, expectation), expectation) for look in looks
        ]
        accepted = acceptable(votes := count(ballots))
    fitting = sum(votes[text] for text in accepted)
    fits = not expectation or any(votes[text] >= PLAUSIBLE for text in accepted)
    if expectation and fits:
        votes = {text: votes[text] / (fitting + SURPRISE * (1 - fitting)) for text in accepted}
    chances = {
        text: sum(votes[other] for other in accepted if accepted[other] == own)
        for text, own in accepted.items()
    }
    shown = max(votes, key=lambda text: (chances.get(text, votes[text]), votes[text]), default="")
    if not (written := number_in(shown)):
        return None
    glyphs = place(ballots, shown, votes)[shown.index(written) :][: len(written)]
    return [glyph._replace(vote=chances.get(shown, 0.0) if fits else fitting) for glyph in glyphs], fits


def _steered(look: Look, layout: Layout, expectation: Expectation) -> dict[str, Spelling]:
    # The rule for drums may yet change a digit, so only the pattern can judge a prefix of theirs.
    own = replace(expectation, minimum=None, maximum=None) if look.rolled else expectation
    return look.spelt(layout, lambda text: own.may_start(text.translate(_PASSED_OVER)))


def _ballot(look: Look, spellings: dict[str, Spelling], expectation: Expectation) -> Ballot:
    """The texts closed up. A pattern says that letters are of no account."""
    closed: dict[str, Spelling] = {}
    for raw, (probability, frames, rival, share) in spellings.items():
        (text, places), (rival, _) = (
            closed_up(own, frames, expectation.pattern is None) for own in (raw, rival)
        )
        earlier = closed.get(text, Spelling(0.0, places, rival, share))
        closed[text] = earlier._replace(probability=earlier.probability + probability)
    return look, closed
