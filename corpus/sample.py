"""What each module in samples/ gives: `def samples() -> list[Sample]`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Sample:
    """One file. A name with slashes lies in a folder, such as an upload."""

    name: str
    content: bytes
    format: str | None
    code: str | None = None  # the rejection of a hostile sample; None for an ordinary one
    findings: tuple[str, ...] = ()  # codes that the report must also have

    @property
    def path(self) -> str:
        return f"{'hostile' if self.code else 'ordinary'}/{self.name}"
