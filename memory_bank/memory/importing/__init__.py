"""Turn the notes of another program's store into pages of a bank.

`cleaning` makes each note fit to be stored. `matching` finds the page that it has or is to have,
by the `history` in the `receipts` of earlier imports. `writing` puts what is new in a draft, laid
out by `layout`.
"""
