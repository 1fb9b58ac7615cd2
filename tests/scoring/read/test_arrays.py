import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from scoring.read.arrays import as_floats, as_words, read_array
from scoring.refusal import Refusal


def npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, np.asanyarray(array), version)
    return file.getvalue()


def forged(descr="<f8", shape="(1,)", body=b"\0" * 8):
    header = f"{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}\n".encode()
    return b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header + body


NUMERIC = (
    arrays.floating_dtypes()
    | arrays.integer_dtypes()
    | arrays.unsigned_integer_dtypes()
    | arrays.boolean_dtypes()
)


@settings(derandomize=True, deadline=None)
@given(
    arrays.arrays(NUMERIC, arrays.array_shapes(max_dims=2)),
    st.sampled_from("CF"),
    st.sampled_from([(1, 0), (2, 0), (3, 0)]),
)
def test_any_numeric_array_reads_as_numpy_wrote_it(array, order, version):
    found = as_floats(read_array(npy(np.asarray(array, order=order), version)))
    assert found.dtype == np.float64
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(found, array.astype(float))


@pytest.mark.parametrize("dtype", ["<U5", ">U5", "S5"])
def test_words_are_read_in_either_byte_order(dtype):
    assert as_words(read_array(npy(np.array(["cat", "horse"], dtype)))) == ["cat", "horse"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (npy(np.array([{}, 1], object)), "pickle"),
        (npy([1j]), "complex"),
        (npy(np.zeros(2, [("a", "f8")])), "named fields"),
        (npy([1.0, 2.0])[:-1], "cut off"),
        (npy([1.0]) * 2, "added"),
        (forged(shape="(1000000000000,)"), "8,000,000,000,000 bytes"),
        (forged(shape="(-1,)"), "damaged"),
        (forged(descr="<U0"), "type"),
        (forged(descr="M8[s/0]"), "dates"),  # np.dtype would divide by zero and end the process
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff", "too long"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_arrays_are_refused_as_what_they_are(data, cause):
    with pytest.raises(Refusal, match=cause) as caught:
        read_array(data)
    assert caught.value.code == "unreadable_file"


def test_a_file_cut_off_anywhere_is_refused():
    data = npy([0.5, 0.25])
    for end in range(len(data)):
        with pytest.raises(Refusal):
            read_array(data[:end])


def test_words_that_are_not_unicode_are_refused():
    with pytest.raises(Refusal, match="Unicode"):
        as_words(read_array(forged("<U2", body=b"\xff" * 8)))
