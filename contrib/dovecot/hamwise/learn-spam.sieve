require ["vnd.dovecot.pipe", "copy"];

pipe :copy :try "hamwise-learn" ["spam", "move"];
