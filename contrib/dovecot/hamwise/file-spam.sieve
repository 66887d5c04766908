require ["editheader", "fileinto", "mailbox", "variables", "vnd.dovecot.execute"];

# Only now is it known whose mail this is, so ask for that user's own verdict.
if header :contains "X-Hamwise" "; provisional" {
  if header :matches "X-Hamwise" "*; queue=*" {
    set "queue" "${2}";
  }
  if allof (
    execute :pipe :output "reply" "hamwise-judge" ["${queue}"],
    string :matches "${reply}" "*\"X-Hamwise\":\"*\"*"
  ) {
    deleteheader "X-Hamwise";
    addheader :last "X-Hamwise" "${2}";
    if string :matches "${reply}" "*\"X-Spam-Status\":\"*\"*" {
      deleteheader "X-Spam-Status";
      deleteheader "X-Spam-Flag";
      addheader :last "X-Spam-Status" "${2}";
    }
    if string :contains "${reply}" "\"X-Spam-Flag\"" {
      addheader :last "X-Spam-Flag" "YES";
    }
  }
}

# Some mail servers pass on only the X-Spam fields, or write X-Spam-Flag themselves.
if anyof (
  header :matches "X-Hamwise" "spam;*",
  header :matches "X-Spam-Status" "Yes, score=* required=5.0",
  allof (header :is "X-Spam-Flag" "YES", not exists "X-Hamwise")
) {
  fileinto :create "Junk";
  stop;
}
