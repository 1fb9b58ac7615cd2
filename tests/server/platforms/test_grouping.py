from collections import defaultdict

from hypothesis import given, settings
from hypothesis import strategies as st

from server.groups.codenames import clean
from server.platforms.grouping import Known
from tests.server.platforms.examples import ANN, BO, CY, codenames, place


def test_partners_with_the_same_file_are_one_group_under_the_first_spelling():
    placed = place(("Otter", "a", ANN), ("otter", "a", BO), ("OTTER", "b", BO))
    assert [(p.codename, p.remark) for p in placed] == [("Otter", "")] * 3


def test_the_same_file_under_another_codename_is_another_group():
    assert codenames(("otter", "a", ANN), ("heron", "a", BO)) == ["otter", "heron"]


def test_a_clash_gets_a_generated_codename_that_a_partner_shares():
    first, second, partner = place(("otter", "a", ANN), ("otter", "b", BO), ("otter", "b", CY))
    assert first.codename == "otter" != second.codename == partner.codename
    assert second.codename.startswith("otter-") and "merge" in second.remark


def test_placeholders_get_distinct_codenames_that_do_not_depend_on_the_person():
    names = codenames(("{codename}", "a", ANN), ("{codename}", "b", BO), ("", "c", ANN))
    assert names[0] == names[2] != names[1]
    assert codenames(("{codename}", "a", CY)) == names[:1]


def test_files_without_members_join_only_on_the_same_bytes():
    names = codenames(("otter", "a"), ("otter (2)", "a"), ("otter (3)", "b"))
    assert names[0] == names[1] == "otter" != names[2]
    assert codenames(("otter", "b"), known=[Known("otter", (), {"a"})]) == names[2:]


def test_a_corrected_file_joins_its_members_group():
    assert codenames(("otter", "b", ANN), known=[Known("Otter", (ANN,), {"a"})]) == ["Otter"]


def test_a_hand_in_stays_with_its_group_after_a_renaming():
    assert codenames(("", "a", ANN), known=[Known("heron", (ANN,), {"a"})]) == ["heron"]


def test_a_copy_that_stays_in_a_generated_group_is_not_called_a_clash():
    [placed] = place(("otter", "a", ANN), known=[Known("unnamed-07be52", (ANN,), {"a"})])
    assert placed.remark == "The same file is already in the group 'unnamed-07be52'."


def test_a_person_in_two_groups_is_pointed_out():
    assert "'otter'" in place(("otter", "a", ANN), ("heron", "b", ANN))[1].remark


@settings(derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["otter", "Otter", "otter-1", "team-1", "", "x" * 64]),
            st.sampled_from("abc"),
            st.sampled_from([ANN, BO, CY]),
        ),
        max_size=6,
    ),
    st.sampled_from(["", "canvas"]),
)
def test_importing_again_adds_no_group_member_or_file(files, platform):
    groups = defaultdict(lambda: (set(), set()))
    for (_, digest, member), name in zip(files, codenames(*files, platform=platform), strict=True):
        assert clean(name) == name
        groups[name][0].add(member)
        groups[name][1].add(digest)
    known = [Known(name, tuple(members), digests) for name, (members, digests) in groups.items()]
    again = codenames(*files, known=known, platform=platform)
    for (_, digest, member), name in zip(files, again, strict=True):
        assert member in groups[name][0] and digest in groups[name][1]
