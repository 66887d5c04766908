require ["vnd.dovecot.pipe", "copy", "imapsieve", "imap4flags", "environment", "variables",
         "special-use"];

if environment :is "imap.cause" "COPY" {
  set "how" "move";
} elsif allof (environment :contains "imap.changedflags" "\\Answered", hasflag "\\Answered") {
  set "how" "reply";
} elsif allof (environment :contains "imap.changedflags" "\\Flagged", hasflag "\\Flagged") {
  set "how" "flag";
} else {
  stop;
}

if environment :matches "imap.mailbox" "*" {
  set "folder" "${1}";
}

# Mail in these folders is not good mail. The daemon also knows them by their names.
if not anyof (
  specialuse_exists "${folder}" "\\Trash",
  specialuse_exists "${folder}" "\\Junk",
  specialuse_exists "${folder}" "\\Sent",
  specialuse_exists "${folder}" "\\Drafts"
) {
  pipe :copy :try "hamwise-learn" ["ham", "${how}", "${folder}"];
}
