"""Put each entry into one part of the brief, and label it as that part requires."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from memory_bank.errors import clip
from memory_bank.markdown import dates, move, vocabulary
from memory_bank.markdown.entry import Entry
from memory_bank.memory.brief import lines, parts, template_text
from memory_bank.memory.brief.current import CurrentState
from memory_bank.memory.brief.focus import Focus
from memory_bank.memory.brief.layout import Part, PartSpec
from memory_bank.memory.brief.lines import Line, word_entry
from memory_bank.memory.brief.pool import interleave
from memory_bank.memory.brief.project_files import SOURCE, ProjectFiles
from memory_bank.memory.entries.catalog import normalize_name, short_label
from memory_bank.memory.entries.graph import Graph

# No line is shorter than this, which bounds how many entries of a long log need looking at.
_SHORTEST_LINE = 10
_CONTEXT_LENGTH = 30
_SOLUTION_LENGTH = 120
_EVIDENCE_LENGTH = 200


class _Dealer:
    """Gives each entry to the first part that asks for it, and never to two."""

    def __init__(self, room: int, favourites: Sequence[Entry], in_doubt: Iterable[Entry]) -> None:
        """Prepare for a brief of `room` characters. `favourites` lead whichever part gets them.

        An entry that is `in_doubt` goes to no part, unless it is pinned or a rule.
        """
        self._ids_in_doubt = {entry.id for entry in in_doubt}
        self._max_entries = room // _SHORTEST_LINE
        self._ranks: dict[str, int] = {}
        for rank, entry in enumerate(favourites):
            self._ranks.setdefault(entry.id, rank)
        self._dealt_ids: set[str] = set()
        self._first_file_by_text: dict[str, str] = {}

    def deal(
        self,
        spec: PartSpec,
        entries: Iterable[Entry],
        to_line: Callable[[Entry], Line],
        others: int = 0,
    ) -> Part:
        """Make a part of the entries that no earlier part took. `others` count as left out."""
        entries = _without_private_copies(list(entries))
        ordered = sorted(entries, key=lambda entry: self._ranks.get(entry.id, len(self._ranks)))
        ordered = [
            entry for entry in ordered if entry.id not in self._ids_in_doubt or _stays(entry)
        ]
        taken = []
        for entry in ordered[: self._max_entries]:
            if self._claim(entry) and (cleaned := template_text.without_filler(entry)):
                taken.append(cleaned)
        total = len(taken) + len(ordered[self._max_entries :]) + others
        return Part(spec, (self._word(entry, to_line) for entry in taken[: spec.max_lines]), total)

    def _word(self, entry: Entry, to_line: Callable[[Entry], Line]) -> Line:
        line = to_line(entry)
        if entry.id in self._ids_in_doubt:
            return line._replace(prefix=f"(to check) {line.prefix}")
        return line

    def _claim(self, entry: Entry) -> bool:
        """Mark an entry as dealt. Return False if it was already, or if a copy of it was."""
        text = _summarise(entry)
        first_file = self._first_file_by_text.get(text)
        self._first_file_by_text.setdefault(text, entry.file)
        if entry.id in self._dealt_ids:
            return False
        self._dealt_ids.add(entry.id)
        # Banks repeat one line in several files. Within a file, twin tasks are two things to do.
        return first_file is None or (entry.kind == "task" and first_file == entry.file)


def _summarise(entry: Entry) -> str:
    """Return a text that is the same for the copies of an entry."""
    texts = [entry.kind, entry.field("key"), _find_context(entry), entry.title, entry.content]
    return normalize_name(" ".join([*texts, *entry.paths]))


def _without_private_copies(entries: list[Entry]) -> list[Entry]:
    """Let the shared copy stand for both, or a rule of the team would read as one person's."""
    # Comparing the contents first spares the work for nearly every entry of a large bank.
    contents = {entry.content for entry in entries if entry.private}
    if not contents:
        return entries
    twins = [entry for entry in entries if entry.content in contents and not entry.private]
    shared = set(map(_summarise, twins))
    return [entry for entry in entries if not (entry.private and _summarise(entry) in shared)]


def fill_parts(
    state: CurrentState,
    graph: Graph,
    relevant: list[Entry],
    keywords: tuple[str, ...],
    global_rules: list[Entry],
    evidence: Mapping[Entry, str],
    project_files: ProjectFiles,
    room: int,
) -> list[Part]:
    """Return the parts that are made of entries, in reading order, with "Project" first.

    `relevant` are the entries that bear on the task, and `keywords` the words that found them.
    `evidence` has the entries that are in doubt, the weightiest first.
    """
    favourites = [entry for entry in relevant if entry.id not in state.focus.earlier_ids]
    deal = _Dealer(room, favourites + state.pinned, evidence).deal
    word_match = partial(word_any_kind, graph, keywords=keywords)
    notes_spec = parts.NOTES if state.focus.entries else parts.NOTES_WITHOUT_FOCUS

    # The plan has a dealer of its own, with no favourites, so that its steps stay in order.
    plan = _Dealer(room, (), evidence).deal(parts.PLAN, state.plans, partial(_word_plan, graph))
    word_doubted = partial(_word_doubted, evidence)
    to_check = _Dealer(room, favourites, {}).deal(parts.TO_CHECK, evidence, word_doubted)
    plan_ids = {entry.id for entry in state.plans}

    def without_plans(entries: list[Entry]) -> list[Entry]:
        return [entry for entry in entries if entry.id not in plan_ids]

    # The order of these calls decides which part gets an entry that belongs to several.
    word_focus = partial(_word_focus, state.focus)
    focus = deal(_specify_focus(state), state.focus.entries, word_focus, state.focus.doubted)
    tasks = deal(parts.TASKS, state.tasks.entries, partial(_word_task, graph), state.tasks.doubted)
    pinned = deal(parts.PINNED, without_plans(state.pinned), word_match)
    questions = deal(parts.QUESTIONS, state.questions.entries, word_entry, state.questions.doubted)
    conventions = deal(parts.CONVENTIONS, state.conventions, _word_convention)
    preferences = deal(parts.GLOBAL_RULES, global_rules, _word_global_rule)
    matches = deal(parts.RELEVANT, without_plans(relevant), word_match)
    project = deal(parts.PROJECT, state.project, _word_background)
    if not state.project:
        project = project_files.describe_project()
    records = project_files.list_decisions()
    decisions = deal(
        parts.DECISIONS,
        interleave([state.decisions, records]),
        _word_decision,
        project_files.count_other_decisions([*records, *relevant]),
    )
    problems = deal(parts.PROBLEMS, state.problems, partial(_word_problem, graph))
    notes = deal(notes_spec, state.notes, _word_background)
    recent = deal(parts.RECENT, state.recent, word_entry)
    design = deal(parts.DESIGN, state.design, _word_background)
    return [
        project,
        focus,
        matches,
        plan,
        tasks,
        _list_checklists(state),
        questions,
        to_check,
        pinned,
        conventions,
        preferences,
        decisions,
        problems,
        recent,
        notes,
        design,
    ]


def _stays(entry: Entry) -> bool:
    """Say whether an entry holds until somebody settles its doubt, and so keeps its place."""
    is_saved_pattern = entry.kind == "pattern" and entry.has_bookkeeping
    return entry.pinned or entry.kind in ("convention", "preference") or is_saved_pattern


def _word_doubted(evidence: Mapping[Entry, str], entry: Entry) -> Line:
    # Its filler may have been taken out since.
    text = evidence.get(entry) or next(text for old, text in evidence.items() if old.id == entry.id)
    line = word_entry(entry, entry.kind.replace("_", " "))
    return line._replace(suffix=f"{line.suffix} Evidence: {clip(text, _EVIDENCE_LENGTH)}")


def _specify_focus(state: CurrentState) -> PartSpec:
    """Return the focus's spec, with a warning in its heading if the focus may be out of date."""
    if not state.stale_focus_date:
        return parts.FOCUS
    warning = f"may be behind: its file's last date is {state.stale_focus_date}"
    return replace(parts.FOCUS, heading=f"{parts.FOCUS.heading} ({warning})")


def _list_checklists(state: CurrentState) -> Part:
    counts = [Line(f"{file}: {count} open") for file, count in state.checklists.most_common()]
    return Part.from_lines(parts.CHECKLISTS, counts)


def _word_plan(graph: Graph, plan: Entry) -> Line:
    labels = [_unless_usual(plan.status, "todo")]
    progress = graph.progress(plan)
    if progress.total:
        labels.append(f"{progress.done} of {progress.total} tasks done")
    return word_entry(plan, *labels)


def _word_focus(focus: Focus, entry: Entry) -> Line:
    if entry.id in focus.earlier_ids:
        return word_entry(entry, entry.field("key"), "earlier")
    return word_entry(entry, entry.field("key"), _find_context(entry))


def _word_task(graph: Graph, task: Entry) -> Line:
    labels = [_unless_usual(task.status, "todo")]
    if task.pinned:
        labels.append("pinned")
    document = graph.catalog.documents[task.file]

    def name_parent() -> str:
        parent = move.parent_of(document, task.id)
        return f"in {short_label(parent, _CONTEXT_LENGTH)}" if parent else ""

    labels.append(document.recall(f"parent of {task.id}", name_parent) or _find_context(task))
    return word_entry(task, *labels)


def _word_convention(entry: Entry) -> Line:
    subject = entry.field("key") or _find_context(entry)
    return word_entry(entry, _unless_usual(entry.kind, "convention"), subject)


def _word_global_rule(entry: Entry) -> Line:
    return word_entry(entry, "global", entry.field("key"))


def _word_decision(entry: Entry) -> Line:
    return word_entry(entry, entry.field(SOURCE) or _find_context(entry))


def _word_problem(graph: Graph, problem: Entry) -> Line:
    """Word an error or a dead end, followed by the solution that is linked to it."""
    kind = _unless_usual(problem.kind, "error").replace("_", " ")
    solution = _find_solution(graph, problem)
    solved = "solved" if solution and problem.kind == "error" else ""
    line = word_entry(problem, kind, solved, _label_confidence(problem))
    if not solution:
        return line
    text = clip(lines.flatten_entry(solution), _SOLUTION_LENGTH)
    suffix = f"{line.suffix} Solution: {text} [{solution.id}]"
    return line._replace(suffix=suffix, ids=(problem.id, solution.id))


def _find_solution(graph: Graph, problem: Entry) -> Entry | None:
    if not problem.has_bookkeeping:
        return None
    for edge in graph.around(problem):
        for linked in edge.ends:
            if linked.kind == "solution" and not linked.is_obsolete:
                return linked
    return None


def _word_background(entry: Entry) -> Line:
    if entry.has_bookkeeping:
        return word_entry(entry)
    return word_entry(entry, lines.find_topic(entry))


def word_any_kind(graph: Graph, entry: Entry, keywords: tuple[str, ...] = ()) -> Line:
    """Word an entry for a part that mixes kinds, where the line must say what it is."""
    labels = [entry.kind.replace("_", " ")]
    if entry.kind != "change":
        labels.append(_unless_usual(entry.status, "active"))
    if entry.kind == "error" and entry.status == "active" and _find_solution(graph, entry):
        labels.append("solved")
    if entry.kind == "observation":
        # Its key is only an id. Its file is named after its entity: "entities/NAME-ID.md".
        labels.append(entry.file.rpartition("/")[2].rpartition("-")[0])
    else:
        labels.append(entry.field(SOURCE) or entry.field("key"))
    if entry.kind in template_text.PROSE_KINDS and not entry.has_bookkeeping:
        labels.append(lines.find_topic(entry))
    labels.append(_label_confidence(entry))
    return word_entry(entry, *labels, keywords=keywords)


def _find_context(entry: Entry) -> str:
    """Return a sub-heading such as "Billing", without which "Write the tests" means little."""
    top_heading = entry.section.partition(" > ")[0]
    if not entry.stamp and dates.split_leading_date(top_heading):
        # A date that could be day-first or month-first is not guessed, but a reader may know.
        return clip(top_heading, _CONTEXT_LENGTH)
    if entry.section == top_heading and not entry.label:
        return ""
    topic = lines.find_topic(entry)
    if not topic or vocabulary.role(topic):
        return ""
    return clip(topic, _CONTEXT_LENGTH)


def _label_confidence(entry: Entry) -> str:
    if entry.field("confidence") == "low":
        return "low confidence"
    return ""


def _unless_usual(word: str, usual: str) -> str:
    """Return `word` as a label, or nothing if the part's heading implies it."""
    if word == usual:
        return ""
    return word
