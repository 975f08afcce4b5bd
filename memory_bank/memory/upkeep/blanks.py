"""The check for templates that were never filled in."""

from collections.abc import Iterator

from memory_bank.markdown.entry import Entry
from memory_bank.memory.brief import template_text
from memory_bank.memory.entries.catalog import short_label
from memory_bank.memory.upkeep.findings import CheckedBank, Finding

_PROJECT_DESCRIPTIONS = ("projectbrief.md", "productcontext.md", "brief.md", "product.md")


def check_unfilled_templates(bank: CheckedBank) -> Iterator[Finding]:
    """Report a project description that is still its template, and blanks such as `[Goal]`."""
    for name, document in bank.snapshot.documents.items():
        entries = [entry for entry in document.entries if not entry.is_search_only]
        # Only a description is waiting to be filled in. A log may well be empty.
        if name.lower() in _PROJECT_DESCRIPTIONS and not any(map(_describes_something, entries)):
            problem = (
                "It has only its template's text, "
                "so the brief cannot use it to say what the project is."
            )
            remedy = "Describe the project in a few sentences."
            yield Finding("unfilled_template", name, 1, problem, remedy)
            continue
        blanks = [entry for entry in entries if template_text.is_blank(entry, document.text)]
        if blanks:
            parts = tuple(_report_blank(bank, blank) for blank in blanks)
            problem = parts[0].problem
            if len(blanks) > 1:
                problem = f"{problem.removesuffix('.')}, as are {len(blanks) - 1} more."
            remedy = "Fill them in or delete them."
            yield parts[0]._replace(problem=problem, remedy=remedy, parts=parts)


def _report_blank(bank: CheckedBank, blank: Entry) -> Finding:
    problem = f'"{short_label(blank)}" is a template\'s blank.'
    return bank.make_finding(blank, "unfilled_template", problem, "Fill it in or delete it.")


def _describes_something(entry: Entry) -> bool:
    """Tell whether an entry has words of its own. A dated line such as "Initialized" has none."""
    is_log_line = entry.stamp and not entry.has_bookkeeping
    return not is_log_line and bool(template_text.without_filler(entry))
