"""Put the brief together."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path

from memory_bank.audience import if_offered
from memory_bank.bank import Bank
from memory_bank.errors import clip
from memory_bank.git import stash
from memory_bank.markdown import ambiguities, hidden
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import TASK_KINDS, Entry, is_passage_id
from memory_bank.memory import hazards
from memory_bank.memory.brief import current, file_map, fill, handoff, layout, parts
from memory_bank.memory.brief.layout import Part
from memory_bank.memory.brief.lines import Line, collapse_spaces
from memory_bank.memory.brief.masking import MaskedBank
from memory_bank.memory.brief.project_files import ProjectFiles
from memory_bank.memory.brief.relevant import find_relevant
from memory_bank.memory.entries import reach
from memory_bank.memory.entries.catalog import Catalog, normalize_name
from memory_bank.memory.entries.graph import Graph
from memory_bank.memory.evidence import priority
from memory_bank.memory.evidence.checker import Checker
from memory_bank.memory.recovery import notice
from memory_bank.sources.capture import candidates
from memory_bank.sources.documents.project.collection import ProjectDocuments
from memory_bank.storage import credentials, git_folders, names, settings

# The project's name and the branch's are each cut to this in the title.
_NAME_LENGTH = 40
# Of each part, so many entries are compared with the code. A brief has no room for more.
_MOST_CHECKED = 200


@dataclass(frozen=True, slots=True)
class Request:
    """What a brief is wanted for, and how long it may be."""

    task: str
    # The paths that the task will touch. Each may end in "::symbol".
    files: tuple[str, ...]
    # The most characters that the brief may have.
    room: int
    # The id of the caller's own open session.
    session: str = ""
    # Banks elsewhere in the repository, to point to if this one is missing.
    other_banks: tuple[Path, ...] = ()


def write(
    bank: Bank, global_bank: Bank | None, own_documents: ProjectDocuments | None, request: Request
) -> str:
    """Write a bank's brief as Markdown, with the user's preferences from `global_bank`."""
    bank_settings = settings.load(bank.folder)
    zone = bank_settings.timezone
    branch = git_folders.branch(bank.folder)
    project = bank.location.project
    files = [names.in_project(path.partition("::")[0], project) for path in request.files]

    snapshot = bank.refresh()
    documents = snapshot.documents
    project_files = ProjectFiles(own_documents, request.room)
    hits, keywords = find_relevant(bank, documents, own_documents, request.task, files)
    global_documents = _read_global_bank(global_bank, bank)
    masked = MaskedBank(documents)
    hits = [masked.mask(hit) for hit in hits]
    catalog = Catalog(masked.documents)
    graph = Graph(catalog)
    state = current.gather(catalog, zone)
    if files:
        state, hits = _keep_to_files(state, hits, catalog, files)
    # Sessions are left out because an earlier handoff's next steps would read as today's.
    hits = [hit for hit in hits if hit.kind != "session" and hit.id not in state.superseded_ids]
    global_rules = _find_global_rules(global_bank, global_documents, state.conventions)
    if files:
        global_rules = [
            rule for rule in global_rules if not rule.paths or reach.applies_to(rule, files)
        ]

    checker = Checker(bank, snapshot)
    notes = [hit for hit in hits if not is_passage_id(hit.id)]
    doubts = checker.find_doubts(masked.unmask([*notes, *state.list_claims(_MOST_CHECKED)]))
    evidence = {
        masked.mask(entry): priority.word_evidence(doubts[entry]) for entry in priority.sort(doubts)
    }
    later_commits = checker.describe_later_commits()
    checker.keep()

    project_part, *entry_parts = fill.fill_parts(
        state,
        graph,
        project_files.abridge(hits),
        keywords,
        global_rules,
        evidence,
        project_files,
        request.room,
    )
    entry_ids = {entry.id for entry in catalog if not entry.is_search_only}
    # A line that says what the project is does not make a memory.
    is_empty = len(entry_ids) <= 1 and entry_ids <= {entry.id for entry in state.project}
    in_doubt = {entry.id for entry in doubts}
    other_files = file_map.describe_files(documents, state.usual_files)
    # Files that the brief only names may well describe the project.
    may_lack_description = bank.tree.exists() and not other_files.total
    all_parts = [
        _report_emptiness(bank, request.other_banks, is_empty=is_empty),
        _report_damage(bank, documents, global_documents, bank_settings.problem),
        project_part,
        project_files.describe_stack(),
        *handoff.describe_sessions(catalog, bank.folder, request.session, zone, in_doubt),
        Part.from_lines(parts.SINCE, list(map(Line, later_commits)) if entry_ids else []),
        *entry_parts,
        project_files.report_others(),
        other_files,
        _report_candidates(bank),
    ]
    if may_lack_description:
        all_parts.append(project_files.suggest_describing(state))
    title = _write_title(project, branch, zone)
    return hidden.reveal(layout.lay_out(title, all_parts, entry_ids, request.room))


def _keep_to_files(
    state: current.CurrentState, hits: list[Entry], catalog: Catalog, files: list[str]
) -> tuple[current.CurrentState, list[Entry]]:
    """Put the entries whose paths cover the files first, and leave out those for other files."""
    covering = []
    others = set()
    for entry in catalog:
        if entry.paths and reach.applies_to(entry, files):
            covering.append(entry)
        elif entry.paths and entry.kind not in TASK_KINDS:
            others.add(entry.id)
    hits = [entry for entry in covering if not entry.is_obsolete] + hits
    return state.without(others), [hit for hit in hits if hit.id not in others]


def _write_title(project: Path, branch: str, zone: tzinfo) -> str:
    """Return a title such as "# Brief: shop (main, 2026-03-03)"."""
    name = clip(collapse_spaces(project.name), _NAME_LENGTH)
    today = datetime.now(zone).date()
    if branch:
        return f"# Brief: {name} ({clip(branch, _NAME_LENGTH)}, {today})"
    return f"# Brief: {name} ({today})"


def _read_global_bank(global_bank: Bank | None, bank: Bank) -> Mapping[str, Document]:
    if not global_bank or global_bank.folder == bank.folder:
        return {}
    return global_bank.refresh().documents


def _find_global_rules(
    global_bank: Bank | None, documents: Mapping[str, Document], own_conventions: list[Entry]
) -> list[Entry]:
    """List the user's conventions and preferences, pinned ones first.

    The project's own convention wins over a global one with the same key.
    """
    if not global_bank:
        return []
    own_keys = {normalize_name(entry.field("key")) for entry in own_conventions} - {""}
    catalog = Catalog(MaskedBank(documents).documents)
    zone = settings.load(global_bank.folder).timezone
    rules = [
        entry
        for entry in current.gather(catalog, zone).conventions
        if entry.kind != "pattern" and normalize_name(entry.field("key")) not in own_keys
    ]
    return sorted(rules, key=lambda entry: not entry.pinned)


def _report_emptiness(bank: Bank, other_banks: tuple[Path, ...], *, is_empty: bool) -> Part:
    lines = []
    if not bank.tree.exists():
        how = if_offered("initialize_memory_bank or the first save_memory", "The first write")
        lines.append(Line(f"There is no memory bank at {bank.folder}. {how} makes one."))
        lines += [Line(f"This repository has one at {folder}.") for folder in other_banks]
    elif is_empty:
        how = if_offered(" with save_memory")
        lines.append(Line(f"The bank has no notes yet. Save each decision, task and lesson{how}."))
    return Part.from_lines(parts.NO_BANK, lines)


def _report_damage(
    bank: Bank,
    documents: Mapping[str, Document],
    global_documents: Mapping[str, Document],
    settings_problem: str,
) -> Part:
    warnings = [credentials.mask(settings_problem), *map(str, bank.skipped)]
    warnings += notice.write_warnings(bank, Catalog(documents))
    warnings += hazards.list_warnings(documents.values())
    for warning in hazards.list_warnings(global_documents.values()):
        warnings.append(f"In the global bank, {warning}")
    for document in documents.values():
        warnings += document.warnings()
    for note in stash.find_blocked(bank.folder, documents):
        warnings.append(f"{stash.describe(note)} {stash.REMEDY}")
    for repeat in bank.repeats:
        if repeat.doubt:
            warnings.append(f"{repeat.entry.file}: {repeat.doubt.problem} {repeat.doubt.remedy}")
    warnings.append(_describe_ambiguities(documents))
    lines = [Line(collapse_spaces(warning)) for warning in warnings if warning]
    return Part.from_lines(parts.WARNINGS, lines)


def _describe_ambiguities(documents: Mapping[str, Document]) -> str:
    """Return one line for them all: the first in full, and a count of the others."""
    found = [
        f"{name}:{doubt.line}: {doubt.problem}"
        for name, document in documents.items()
        for doubt in ambiguities.find(document)
    ]
    if len(found) > 1:
        return f"{found[0]} `memory-bank doctor` lists all {len(found)} ambiguous lines."
    return "".join(found)


def _report_candidates(bank: Bank) -> Part:
    count = candidates.count(bank.tree)
    lines = []
    if count:
        subject = "1 candidate waits" if count == 1 else f"{count} candidates wait"
        how = if_offered(
            "maintain_memory action=candidates", "the user can run `memory-bank capture review`"
        )
        lines.append(Line(f"{subject} for review: {how}"))
    return Part.from_lines(parts.CANDIDATES, lines)
