"""Which campaign a command means."""

from pathlib import Path

from legibly.errors import UsageError

ENVIRONMENT_VARIABLE = "LEGIBLY_CAMPAIGN"

_SUFFIX = ".rank.db"


def campaign_of(folder: Path) -> str:
    """The default file of a folder's campaign: in the working folder, named after the images."""
    return folder.resolve().name + _SUFFIX


def locate(given: str | None) -> str:
    """A file or URL as it is; a folder's default file; or the only campaign that is here."""
    if given:
        return campaign_of(Path(given)) if Path(given).is_dir() else given
    here = sorted(path.name for path in Path().glob(f"*{_SUFFIX}"))
    if len(here) != 1:
        found = ", ".join(here) or "none"
        raise UsageError(f"name a folder of images or a campaign file. Campaigns here: {found}")
    return here[0]
