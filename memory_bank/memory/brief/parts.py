"""The parts that a brief can have. `compose` and `fill` decide their order and their lines."""

from dataclasses import replace

from memory_bank.memory.brief import shares
from memory_bank.memory.brief.layout import Listing, PartSpec

_SEARCH_ACTIVE = "search_memory status=active kind="

NO_BANK = PartSpec(
    "No memory yet",
    shares.NO_BANK,
    line_length=500,
    listing=Listing("Other banks", "check_memory_bank_status"),
)
WARNINGS = PartSpec(
    "Warnings",
    shares.WARNINGS,
    line_length=200,
    max_lines=4,
    listing=Listing("Warnings", "check_memory_bank_status"),
)
PROJECT = PartSpec("Project", shares.PROJECT, line_length=320, max_lines=4)
STACK = PartSpec("Stack and tests", shares.STACK, line_length=160, max_lines=8)
UNDESCRIBED = PartSpec("Not described yet", shares.UNDESCRIBED, line_length=200)
HANDOFF = PartSpec(
    "Last handoff",
    shares.HANDOFF,
    line_length=500,
    listing=Listing("Lines of the handoff", "manage_session action=get"),
)
SINCE = PartSpec("Since the notes", shares.SINCE, line_length=160)
TO_CHECK = PartSpec(
    "To check",
    shares.TO_CHECK,
    line_length=110,
    listing=Listing("Entries to check", "maintain_memory action=review"),
    advice="May be out of date. Check the code, then update_memory: confirm, correct or close.",
)
NEVER_ENDED = PartSpec(
    "Sessions never ended",
    shares.NEVER_ENDED,
    line_length=200,
    listing=Listing("Sessions never ended", "search_memory kind=session"),
)
FOCUS = PartSpec(
    "Current focus",
    shares.FOCUS,
    line_length=320,
    listing=Listing("Focus items", f"{_SEARCH_ACTIVE}focus"),
)
RELEVANT = PartSpec(
    "Bears on this task",
    shares.RELEVANT,
    line_length=320,
    listing=Listing("Matches", "search_memory with the task's words"),
)
PLAN = PartSpec(
    "Plan",
    shares.PLAN,
    line_length=140,
    listing=Listing("Plan steps", "search_memory status=open kind=plan"),
)
TASKS = PartSpec(
    "Open tasks",
    shares.TASKS,
    line_length=130,
    listing=Listing("Open tasks", "search_memory status=open kind=task"),
)
CHECKLISTS = PartSpec(
    "Checklists in other files",
    shares.CHECKLISTS,
    line_length=120,
    listing=Listing("Files with checklists", "search_memory status=open"),
)
QUESTIONS = PartSpec(
    "Open questions",
    shares.QUESTIONS,
    line_length=160,
    listing=Listing("Questions", f"{_SEARCH_ACTIVE}question"),
)
PINNED = PartSpec(
    "Pinned",
    shares.PINNED,
    line_length=300,
    listing=Listing("Pinned entries", "search_memory status=pinned"),
)
CONVENTIONS = PartSpec(
    "Conventions",
    shares.CONVENTIONS,
    line_length=180,
    listing=Listing("Conventions", f"{_SEARCH_ACTIVE}convention,preference,pattern"),
)
GLOBAL_RULES = PartSpec(
    "The user's global preferences",
    shares.GLOBAL_RULES,
    line_length=180,
    listing=Listing(
        "Global preferences", f"{_SEARCH_ACTIVE}convention,preference workspace=global"
    ),
)
DECISIONS = PartSpec(
    "Decisions in force",
    shares.DECISIONS,
    line_length=200,
    listing=Listing("Decisions", f"{_SEARCH_ACTIVE}decision"),
    first_lines=5,
)
RECORDS_NOT_IN_FORCE = PartSpec(
    "Other decision records",
    shares.DECISIONS,
    line_length=0,
    listing=Listing(
        "Other decision records",
        "search_memory status=proposed,rejected,deprecated,superseded,unclear kind=decision",
    ),
)
PROBLEMS = PartSpec(
    "Known errors and dead ends",
    shares.PROBLEMS,
    line_length=160,
    listing=Listing("Errors and dead ends", f"{_SEARCH_ACTIVE}error,dead_end"),
)
RECENT = PartSpec("Recently done", shares.RECENT, line_length=150, max_lines=5)
NOTES = PartSpec("Working notes", shares.NOTES, line_length=200)
NOTES_WITHOUT_FOCUS = replace(NOTES, share=shares.NOTES_WITHOUT_FOCUS, line_length=400)
DESIGN = PartSpec("Design and stack", shares.DESIGN, line_length=220, first_lines=6)
OTHER_FILES = PartSpec("Other files", shares.OTHER_FILES, line_length=120, first_lines=0)
CANDIDATES = PartSpec(
    "Captured, not yet reviewed",
    shares.CANDIDATES,
    line_length=200,
    listing=Listing("Notices of candidates", "maintain_memory action=candidates"),
)
