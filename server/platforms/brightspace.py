"""Brightspace's export: a folder or a prefix like 701-550 - Ann Lee - Feb 8, 2027 203 PM."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime

from server.people.members import IdentityKind, Member
from server.platforms.origins import Origin, Platform, Record

_PREFIX = re.compile(
    r"(?:^|/)((\d+)-\d+ - ([^/]+?) - (\w{3} \d\d?, \d{4}) (\d\d?)_?(\d\d)\s([AP]M))(?:/| - )"
)


class Brightspace(Platform):
    name = "brightspace"
    id_kind = IdentityKind.BRIGHTSPACE_ID
    names_teams = True

    def origin(self, path: str, records: Mapping[str, Record]) -> Origin | None:
        match = _PREFIX.search(path)
        if not match:
            return None
        owner, user_id, name, day, hour, minute, half = match.groups()
        time = f"{day} {hour}:{minute} {half}"
        try:
            local_time = datetime.strptime(time, "%b %d, %Y %I:%M %p").replace(tzinfo=UTC)
        except ValueError:
            return None
        return Origin(
            path[match.end() :].rpartition("/")[2],
            platform=self.name,
            owner=owner,
            members=(Member(name, sid=user_id),),
            local_time=local_time,
        )
