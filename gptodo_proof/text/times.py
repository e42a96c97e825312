"""Times, as runners spell them."""

import contextlib
import re
from datetime import UTC, datetime


def now(precision: str = "seconds") -> str:
    return datetime.now(UTC).isoformat(timespec=precision).replace("+00:00", "Z")


def parse_time(value: object) -> datetime | None:
    """ISO 8601 and its variants, RFC 2822, or Unix time. Without a zone it is UTC."""
    spelt = str(value).strip()
    with contextlib.suppress(ValueError, OverflowError, OSError):
        if re.fullmatch(r"\d{9,13}(?:\.\d+)?", spelt):
            number = float(spelt)
            return datetime.fromtimestamp(number / 1000 if number > 1e11 else number, UTC)
        if re.match(r"\d{4}", spelt):
            iso = re.sub(r"^(\d{4})[/.](\d\d)[/.]", r"\1-\2-", spelt.upper())
            moment = datetime.fromisoformat(re.sub(r" ?(?:UTC|GMT)$", "Z", iso).replace(" Z", "Z"))
        else:
            from email.utils import parsedate_to_datetime  # slow to load, and rarely needed

            moment = parsedate_to_datetime(spelt)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).astimezone(UTC)
    return None
