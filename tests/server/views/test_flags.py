from tests.harness import guess, labels

Y = labels()


def test_copies_in_another_format_and_bursts_of_codenames_are_flagged(term):
    term.add()
    term.upload("source", guess(Y))
    term.upload("copy", "\n".join(map(repr, guess(Y).tolist())).encode())
    [flag] = term.overview().flags
    assert flag.codenames == ["source", "copy"]
    assert "identical" in flag.message
    for number in range(8):
        term.upload(f"bot{number}", guess(Y, seed=number + 1))
    assert "bot7" in term.overview().flags[1].codenames
