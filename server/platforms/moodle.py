"""Moodle's export: each hand-in has a folder or a prefix like Ann Lee_41_assignsubmission_file.

A group's has the group's name and id, and that of the default group has no id.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from server.people.members import Member
from server.platforms.origins import Origin, Platform, Record

_PREFIX = re.compile(r"(?:^|/)([^/]+?)(?:_(\d+))?_assignsubmission_[a-z]+(?:_?/|_)")


class Moodle(Platform):
    name = "moodle"
    names_teams = True

    def origin(self, path: str, records: Mapping[str, Record]) -> Origin | None:
        # The plain search comes first because the pattern is slow on long paths.
        match = _PREFIX.search(path) if "_assignsubmission_" in path else None
        if not match:
            return None
        person, participant_id = match.groups("")
        return Origin(
            path[match.end() :].rpartition("/")[2],
            platform=self.name,
            owner=f"{person}_{participant_id}",
            members=(Member(person, sid=participant_id),),
        )

    def origins(self, paths: Sequence[str], records: Mapping[str, Record]) -> dict[str, Origin]:
        """Moodle's ids change with each assignment, so they are kept only for namesakes."""
        found = super().origins(paths, records)
        people = {origin.members[0] for origin in found.values()}
        namesakes = Counter(person.name for person in people)
        for path, origin in found.items():
            name = origin.members[0].name
            if namesakes[name] == 1:
                found[path] = replace(origin, members=(Member(name),))
        return found
