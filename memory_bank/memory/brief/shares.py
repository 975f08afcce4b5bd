"""How the brief's room is divided. `layout` explains how these numbers are applied.

A share is a weight and not a percentage. While two parts both have lines left to show, the one
with a share of 10 gets twice as many characters as the one with a share of 5.
"""

NO_BANK = 10
HANDOFF = 10
TASKS = 9
TO_CHECK = 9
RELEVANT = 8
FOCUS = 7
PINNED = 6
CONVENTIONS = 6
DECISIONS = 5
# With no focus, the working files' own words are the best account of the present.
NOTES_WITHOUT_FOCUS = 5
SINCE = 4
GLOBAL_RULES = 3
WARNINGS = 3
CANDIDATES = 3
PROJECT = 2.5
STACK = 2.5
NEVER_ENDED = 2.5
PLAN = 2
QUESTIONS = 2
PROBLEMS = 2
RECENT = 1.5
UNDESCRIBED = 1
CHECKLISTS = 1
NOTES = 1
DESIGN = 1
OTHER_FILES = 1

# A part with at least this share is a main part: it shows its first line before any other does.
MAIN_PART = 2.5
# Any other part starts as if it had already used this many characters.
MINOR_PART_HANDICAP = 80
# The fraction of the whole room that one line may take, unless there is room to spare.
LONGEST_LINE = 0.1
