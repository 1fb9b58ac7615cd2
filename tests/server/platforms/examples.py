"""Exports and hand-ins, shared by the tests of the platforms."""

import io
import zipfile

from server.people.members import Member
from server.platforms.grouping import Grouping
from server.platforms.handins import HandIn

ANN = Member("Ann", sid="1")
BO = Member("Bo", sid="2")
CY = Member("Cy", sid="3")


def zipped(folder, files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(folder / "export.zip", "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return folder / "export.zip"


def zip_of(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream


def unpacked(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    return folder


def place(*files, known=(), platform=""):
    """Each file is (codename, digest, *members)."""
    grouping = Grouping(known)
    return [
        grouping.place(
            HandIn("", f"pred_{name}.npy", tuple(members), None, False, bytes, platform), digest
        )
        for name, digest, *members in files
    ]


def codenames(*files, **options):
    return [placement.codename for placement in place(*files, **options)]
