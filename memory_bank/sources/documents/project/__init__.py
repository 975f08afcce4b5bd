"""The collection that every project has: its README, decision records and assistants' rules.

`listing` finds those files, and `collection` keeps up with them. A changed file goes to `reading`,
which has `readme` find the description and `records` the decision, in text that `prose` makes
plain. `records` has `outline` cut a record up, `statuses` read its status, `cautions` look for a
reason to doubt that, and `rulings` quote it. `boilerplate` knows the text of templates.
"""
