require ["vnd.dovecot.pipe", "copy", "imapsieve", "environment", "variables", "special-use"];

if environment :matches "imap.mailbox" "*" {
  set "folder" "${1}";
}

# Throwing spam away, or keeping it in another folder for spam, does not make it ham.
if anyof (
  specialuse_exists "${folder}" "\\Trash",
  string :matches "${folder}" ["*Trash*", "*Deleted*", "*Junk*", "*Spam*"]
) {
  stop;
}

pipe :copy :try "hamwise-learn" ["ham"];
