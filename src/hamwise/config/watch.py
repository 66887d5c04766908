"""The settings of `hamwise watch`."""

from hamwise.options import Option

OPTIONS = {
    #: The Junk folder, if it is not found by itself.
    "watch_junk": Option(""),
    #: More folders to treat like Trash: they are never opened.
    "watch_ignore": Option([]),
    #: More folders to treat like the archive: they are known to hold good mail.
    "watch_archive": Option([]),
    #: More folders whose new mail is sorted like the inbox's.
    "watch_sort": Option([]),
    #: A folder that unsure mail is moved to; without one, it stays where it is.
    "watch_unsure_folder": Option(""),
    #: An IMAP keyword that unsure mail is marked with.
    "watch_unsure_keyword": Option(""),
    #: The most lessons of a class in one pass, apart from your moves.
    "watch_limit": Option(2_000, between=(20, 1_000_000)),
    #: Seconds between looks at all folders; new mail in the inbox is noticed sooner.
    "watch_interval": Option(60, between=(1, 1_500)),
    #: A shell command that prints the password.
    "watch_password_command": Option(""),
    #: A shell command that prints an OAuth2 token.
    "watch_token_command": Option(""),
    #: The one certificate to trust for the server: its SHA-256 fingerprint, or a PEM file.
    "watch_certificate": Option(""),
}
