"""A lone CR and the LF of the next blank line never join into one line end."""

import pytest
from support import parse

from memory_bank.markdown import changes, lines, move


def test_a_new_blank_line_below_a_lone_cr_is_kept():
    assert lines.to_lf(changes.with_line_ends("a\nb\rc\n", "a\nb\n\nc\n", "\n")) == "a\nb\n\nc\n"


def test_an_old_blank_line_below_a_new_lone_cr_is_kept():
    assert parse("a\rb\n\nc\n").with_lines(1, 2, ["new"]).lines_at(0, 4) == ["a", "new", "", "c"]


def test_removing_the_line_between_a_lone_cr_and_a_blank_line_keeps_the_blank_line():
    parsed = parse("- [ ] a\r- [ ] b\n\nText\n")

    assert move.remove(parsed, list(parsed.entries)[1]).lines_at(0, 3) == ["- [ ] a", "", "Text"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("changed", [0, 2, 1500, 2999])
def test_a_change_in_a_long_text_has_its_line_and_context(line_end, changed):
    old = [f"Line {number}{line_end}" for number in range(3000)]
    new = [*old[:changed], f"Other{line_end}", *old[changed + 1 :]]
    shown = slice(max(changed - 3, 0), changed + 4)

    change = changes.difference("".join(old), "".join(new))

    assert change == (shown.start, "".join(old[shown]), "".join(new[shown]))
