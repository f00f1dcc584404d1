from hypothesis import given
from hypothesis import strategies as st

from agents.documents.passages import PASSAGE_LENGTH, split


@given(st.lists(st.tuples(st.integers(1, 400), st.sampled_from([" ", "\n", "。", ". ", "\n\n"]))))
def test_passages_are_bounded_and_lose_no_word(shape):
    words = [f"<{number}{'x' * length}>" for number, (length, _) in enumerate(shape)]

    passages = list(split("".join(word + gap for word, (_, gap) in zip(words, shape, strict=True))))

    assert all(0 < len(passage) <= PASSAGE_LENGTH for passage in passages)
    assert all(any(word in passage for passage in passages) for word in words)
