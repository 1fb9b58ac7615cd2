import gzip
import io
import zipfile

from server.grading import files
from tests.harness import guess, labels, npy


def test_the_instructor_gets_the_files_byte_for_byte(term):
    term.add()
    sent = npy(guess(labels()))
    upload = term.upload("a|b", sent)
    assert term.do(files.uploaded_file, upload.id) == ("pred_a_b.npy", sent)
    with zipfile.ZipFile(io.BytesIO(b"".join(term.do(files.counted_files)))) as archive:
        assert archive.read("pred_a_b.npy") == sent


def test_a_download_ends_as_its_content_does(term):
    term.add()
    sent = gzip.compress(npy(guess(labels())))
    upload = term.upload("otter", sent)
    assert term.do(files.uploaded_file, upload.id) == ("pred_otter.npy.gz", sent)
