"""The formats that mail is kept in: message files, mbox, Maildir and folders of them."""
