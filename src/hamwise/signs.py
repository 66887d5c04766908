"""Sender signs: yes-or-no checks of whether a message's sender, name, links and text agree.

`mail.signs` finds them but for the last two, which depend on the lessons.
`models.combiner` weighs them. A set of signs is a number, with a bit for each row below.
"""

#: Each sign's name, its weight in log-odds before any lesson, and how it is said.
SIGNS = (
    ("domain_in_text", -1.9, "The text has the name of the sender's own domain, {domain}."),
    ("name_fits_domain", -0.7, "The sender's name, {name}, fits its domain, {domain}."),
    ("name_fits_address", -1.1, "The sender's name, {name}, fits its address."),
    ("links_home", -1.3, "It links to the sender's own domain, {domain}."),
    ("many_links", -1.0, "It has many different links, as most spam has not."),
    ("long_text", -1.5, "It has more text than most spam has."),
    ("links_elsewhere", 0.8, "None of its links goes to the sender's domain, {domain}."),
    ("odd_domain", 1.7, "It comes from a {ending} domain, which little good mail does."),
    ("odd_link", 1.1, "It links to a top-level domain that little good mail uses."),
    ("random_address", 1.1, "The sender's address looks like random letters."),
    ("free_reply_to", 1.2, "Replies would go to another address, at a free mail provider."),
    ("no_recipient", 1.4, "It does not say to whom it is sent."),
    ("false_reply", 0.8, "Its subject says that it is a reply, but it answers no message."),
    ("html_only", 0.6, "It is HTML with no plain-text version."),
    ("high_priority", 0.6, "It marks itself as urgent."),
    ("capitals", 0.4, "Its subject is in capitals."),
    ("unrelated_name", 1.0,
     "The sender calls itself {name}, but writes from an unrelated {ending} domain."),
    ("address_in_name", 1.5, "The sender's name, {name}, is an address other than its real one."),
    ("no_text", 1.5, "It has links or pictures, but hardly any text."),
    ("stranger", 0.6, "No good mail like this has come from {domain} before."),
    ("failed_check", 1.5, "It failed your own server's check of the sender."),
)  # fmt: skip

BITS = {name: 1 << place for place, (name, _, _) in enumerate(SIGNS)}
