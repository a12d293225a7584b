"""What works on this machine."""

import json
from dataclasses import dataclass
from typing import Any, Literal

from certa import _core
from certa._errors import DeviceError


@dataclass(frozen=True)
class Finding:
    """One line of a diagnosis. Only what has computed a known answer is "usable"."""

    subject: str
    topic: str
    state: Literal["usable", "found", "not usable"]
    detail: str
    error: DeviceError | None = None

    def __str__(self) -> str:
        start = f"{self.subject:<8} {self.topic:<9} {self.state}"
        if self.error is None:
            return f"{start}: {self.detail}"
        return f"{start} ({self.error.code})\n    cause:  {self.error.message}\n    remedy: {self.error.remedy}"


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """`device` is the one that a context would use, and `error` says why it does not work, if it does not."""

    device: str
    usable: bool
    findings: tuple[Finding, ...]
    error: DeviceError | None = None

    def __bool__(self) -> bool:
        return self.usable

    def __repr__(self) -> str:
        return "\n".join([*map(str, self.findings), str(self.error or f"certa will use {self.device}.")])


def _with_error(fields: dict[str, Any]) -> dict[str, Any]:
    return fields | {"error": DeviceError(**fields["error"])} if "error" in fields else fields


def doctor(device: str = "auto") -> Diagnosis:
    """Probes every device and capability by computing known answers. Print the result to read it."""
    fields = _with_error(json.loads(_core.doctor(device)))
    fields["findings"] = tuple(Finding(**_with_error(finding)) for finding in fields["findings"])
    return Diagnosis(**fields)


def devices() -> list[dict[str, Any]]:
    """The CPU and each GPU, with their properties. Being listed does not mean that one works: ask `doctor`."""
    listed: list[dict[str, Any]] = json.loads(_core.devices())["devices"]
    return listed
