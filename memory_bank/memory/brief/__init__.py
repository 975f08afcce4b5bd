"""The brief: what is true now in a bank, chosen by rules and cut to a size.

Start at `compose.write`, which works in three steps:

1. Choose entries: `current` finds what holds now, and `relevant` what bears on the task.
   `project_files` adds what the README, the manifests and the decision records say, with
   a caution from `reversals` on a record that may have been undone.
2. Put each entry into one of the brief's `parts`, as a line of text: `fill` and `handoff`.
3. Divide the room among the parts according to their `shares`: `layout`.
"""
