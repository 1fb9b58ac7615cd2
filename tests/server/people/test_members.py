from server.people.members import Member, same_person


def test_an_address_or_an_id_decides_whatever_the_name():
    assert same_person(Member("Ann", "ANN@example.edu"), Member("A. Lee", "ann@example.edu"))
    assert same_person(Member("Ann", "a@example.edu", "7"), Member("Ann", "b@example.edu", "7"))
    assert not same_person(Member("Ann", sid="7"), Member("Ann", sid="8"))


def test_names_decide_only_when_nothing_else_can():
    assert same_person(Member("ann lee"), Member("Ann Lee", "ann@example.edu"))
    assert not same_person(Member(""), Member(""))
