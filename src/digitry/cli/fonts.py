"""`digitry fonts`."""

from pathlib import Path

from digitry.cli.console import print_table, say
from digitry.cli.declaring import command
from digitry.cli.options import JSON
from digitry.cli.results import print_json
from digitry.cli.training_options import ALPHABET, FONTS


@command(ALPHABET, FONTS, JSON)
def fonts(alphabet: str | None, fonts: list[Path] | None, as_json: bool) -> None:
    """List the fonts found for an alphabet, and say why any was rejected."""
    from digitry.synth.fonts.vetting import DIGITS, find_fonts, vet_fonts

    alphabet = DIGITS if alphabet is None else alphabet
    verdicts = sorted(vet_fonts(alphabet, fonts), key=lambda each: (not each.usable, each.font.name))
    if as_json:
        for each in verdicts:
            print_json(
                {
                    "name": each.font.name,
                    "file": str(each.font.path),
                    "usable": each.usable,
                    "reason": each.reason,
                }
            )
    else:
        rows = [
            (each.font.name, "usable" if each.usable else f"rejected: {each.reason}") for each in verdicts
        ]
        print_table(["Font", "Verdict"], rows)
    usable = sum(each.usable for each in verdicts)
    say(f"{usable:,} usable, {len(verdicts) - usable:,} rejected")
    find_fonts(alphabet, fonts)  # Raises the error that names any uncovered characters.
