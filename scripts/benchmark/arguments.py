"""Kinds of command-line option."""

import argparse
import re

MULTIPLIERS = {"": 1, "k": 10**3, "M": 10**6}


def count(text: str) -> int:
    """A positive number, such as 500, 100k or 10M."""
    match = re.fullmatch(r"([1-9]\d*)([kM]?)", text)
    if not match:
        raise argparse.ArgumentTypeError(f'"{text}" is not a count such as 500, 100k or 10M')
    return int(match[1]) * MULTIPLIERS[match[2]]


def add_count_option(group: argparse._ArgumentGroup, flag: str, default: str, what: str) -> None:
    group.add_argument(
        flag, type=count, default=default, metavar="N", help=f"{what} (default: {default})"
    )


def add_subset_option(group: argparse._ArgumentGroup, flag: str, names: list[str]) -> None:
    """Adds an option that picks some of `names`, with commas between them."""

    def parse(text: str) -> list[str]:
        chosen = text.split(",")
        for name in chosen:
            if name not in names:
                raise argparse.ArgumentTypeError(f'"{name}" is not one of {", ".join(names)}')
        return [name for name in names if name in chosen]

    group.add_argument(
        flag, type=parse, default=names, metavar="LIST", help=f"default: {','.join(names)}"
    )
