"""Tests of Mersenne numbers."""

import json
import logging
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, TypeAlias

from certa import _core
from certa._arguments import choice, whole
from certa._context import current
from certa._errors import InputError

File: TypeAlias = str | os.PathLike[str]
Power: TypeAlias = int | Literal["auto"]

# The special proof powers of certa/mersenne.hpp.
_USUAL_PROOF = -1
_NO_PROOF = -2


@dataclass(frozen=True)
class MersenneStatus:
    """Where a test stands. `is_prime` is None until it ends; for PRP, True means a probable prime.

    `res64` is the residue's low 64 bits, and `faults` counts those that were caught and rolled back.
    """

    exponent: int
    iterations: int
    total_iterations: int
    res64: int
    is_prime: bool | None
    fft_length: int
    shift: int
    roundoff: float
    seconds_per_iteration: float
    faults: int
    proof: Path | None = None


@dataclass(frozen=True)
class VerifiedProof:
    """What a proof shows. `is_prime` means that the number, over its known factors, is a probable prime."""

    exponent: int
    power: int
    known_factors: tuple[int, ...]
    res64: int
    is_prime: bool


def log_notice(text: str) -> None:
    """Logs one of the library's notices. A work line that stays undone counts as a warning."""
    is_warning = text.startswith("warning") or " stays: " in text
    logging.getLogger("certa").log(logging.WARNING if is_warning else logging.INFO, text)


def _proof_power(power: Power | None) -> int:
    """Returns the power as the library takes it, where 0 goes on with a proof that was begun."""
    if power is None:
        return 0
    if power == "auto":
        return _USUAL_PROOF
    if (number := whole(power, "proof_power", 32)) < 0:
        raise InputError("invalid_argument", f"proof_power is {number}", 'Give 1 to 13, "auto", or 0 for no proof.')
    return number or _NO_PROOF


def _options(proof_power: Power | None, **given: Any) -> _core.MersenneOptions:
    options = _core.MersenneOptions()
    options.proof_power = _proof_power(proof_power)
    for name, value in given.items():
        if value is not None:
            is_count = name in ("iterations", "shift", "checkpoint_every", "report_every")
            try:
                setattr(options, name, whole(value, name) if is_count else value)
            except TypeError:
                raise InputError("invalid_argument", f"{name} is {value!r}", "See the function's signature.") from None
    return options


def mersenne(
    exponent: int,
    test: Literal["prp", "ll"] = "prp",
    *,
    iterations: int | None = None,
    directory: File | None = None,
    checkpoint_every: int = 0,
    checkpoint_seconds: float = 600,
    shift: int | None = None,
    report_every: int = 0,
    on_report: Callable[[MersenneStatus], object] | None = None,
    known_factors: Iterable[int] = (),
    proof_power: Power | None = None,
    log: File | None = None,
    compare_with: File | None = None,
    polite: bool = False,
) -> MersenneStatus:
    """Tests whether 2**exponent - 1, over its `known_factors`, is prime, with every iteration checked.

    It stops at `iterations`, if given. With a `directory` it keeps checkpoints there, also on Ctrl-C,
    SIGTERM and SIGHUP, and resumes from them. A proof needs one; a proof that was begun goes on unless
    `proof_power` is 0. `on_report` is called about every half minute, or every `report_every` iterations,
    and `log` gets each such residue. It raises a CheckError at the first that differs from the log
    `compare_with`, and never resumes from that run's checkpoint. Notices go to the logger "certa".
    """
    exponent = whole(exponent, "the exponent")
    options = _options(
        proof_power,
        test=choice(_core.MersenneTest, test, "test"),
        iterations=iterations,
        directory=directory,
        checkpoint_every=checkpoint_every,
        checkpoint_seconds=checkpoint_seconds,
        shift=shift,
        report_every=report_every,
        known_factors=[str(factor) for factor in known_factors],
        log=log,
        compare_with=compare_with,
        polite=bool(polite),
    )

    def status_of(fields: Any) -> MersenneStatus:
        return MersenneStatus(exponent, *fields)

    report = on_report and (lambda fields: on_report(status_of(fields)))
    fields, proof = _core.mersenne(current(), exponent, options, report)
    return replace(status_of(fields), proof=proof)


def mersenne_work(
    folder: File, *, proof_power: Power = "auto", polite: bool = False, user: str = "", computer: str = ""
) -> list[dict[str, Any]]:
    """Does the lines of worktodo.txt in the folder, as `certa mersenne --work` does, and returns their results."""
    lines = _core.mersenne_work(current(), folder, _options(proof_power, polite=bool(polite)), user, computer)
    # A result that `certa cudalucas` left half recorded is not JSON.
    return [json.loads(line) for line in lines if line.startswith("{")]


def verify_proof(path: File) -> VerifiedProof:
    """Checks a PRP proof. A false one raises a CheckError, and one that cannot be parsed an InputError."""
    exponent, power, factors, res64, is_prime = _core.verify_proof(current(), path)
    return VerifiedProof(exponent, power, tuple(map(int, factors)), res64, is_prime)
