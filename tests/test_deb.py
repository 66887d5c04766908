"""The Debian package: installed, connected, upgraded, removed and purged.

All of that happens in a throwaway view of this machine, with no network and no init system. The
package is made of the modules that are compiled already, and of libraries from pip's index.
"""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import needs
import pytest
from daemon.mail_system import DOVECOT_24
from needs import REPOSITORY

SYSTEM_PYTHON = "/usr/bin/python3"
# Whatever is written to the overlay goes to memory, and ends with the namespace.
ISOLATE = """
set -eu
mount -t tmpfs tmpfs "$1" && cd "$1" && mkdir upper work root
mount -t overlay overlay -o lowerdir=/,upperdir=upper,workdir=work root
mount -t proc proc root/proc && mount --rbind /dev root/dev
for folder in run tmp; do mount -t tmpfs tmpfs root/$folder; done
cp "$2" root/tmp/hamwise.deb && cp -r "$3" root/tmp/examples
exec chroot root sh
"""
HOME = "/var/lib/hamwise"


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    needs.root()
    for program in ("dpkg-deb", "unshare", "postconf", "sievec", "curl", "man"):
        needs.program(program)
    if Path(SYSTEM_PYTHON).resolve().name != f"python3.{sys.version_info.minor}":
        needs.lacking("modules that are compiled for the system's Python")
    source, output = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("dist")
    leftovers = shutil.ignore_patterns("*.egg-info", "__pycache__")
    shutil.copytree(REPOSITORY / "src", source / "src", ignore=leftovers)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(REPOSITORY / name, source)
    (source / "MANIFEST.in").write_text("recursive-include src *.so\n")
    build = [SYSTEM_PYTHON, REPOSITORY / "deb/build.py", "--source", source, "--output", output]
    subprocess.run(build, check=True)
    (path,) = output.iterdir()
    return path


@pytest.fixture
def sh(package, tmp_path):
    """Runs a command in the throwaway machine, checks its status, and returns its output."""
    namespaces = ["unshare", "--mount", "--net", "--pid", "--fork", "--kill-child"]
    with subprocess.Popen(
        [*namespaces, "sh", "-c", ISOLATE, "sh", tmp_path, package, REPOSITORY / "examples"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/root", "LANG": "C.UTF-8"},
    ) as shell:

        def sh(command, status=0):
            line = f"bash -ec {shlex.quote(command)} </dev/null 2>&1; printf '\\nstatus=%d\\n' $?"
            print(line, file=shell.stdin, flush=True)
            output = ""
            while not (line := shell.stdout.readline()).startswith("status="):
                assert line, "the namespace could not be made"
                output += line
            assert line == f"status={status}\n", f"{command}\n{output}"
            return output.strip()

        # Debian's images for containers leave the manuals out.
        sh("rm -f /etc/dpkg/dpkg.cfg.d/*; dpkg --install --no-triggers /tmp/hamwise.deb")
        yield sh


def lessons(sh):
    status = json.loads(sh("hamwise status --json"))
    return status["ham"] + status["spam"]


def ask_the_daemon(sh, message):
    """Starts it with the unit's command and account, for one question."""
    return sh(f"""
        install -d -o hamwise -g hamwise -m 750 /run/hamwise
        command=$(sed -n 's/^ExecStart=//p' /usr/lib/systemd/system/hamwise.service)
        setpriv --reuid hamwise --regid hamwise --clear-groups $command 2>/tmp/log &
        until [ -S /run/hamwise/http.sock ]; do kill -0 $! || cat /tmp/log /nothing; sleep 0.1; done
        USER=ann /etc/dovecot/hamwise/hamwise-judge </tmp/examples/new/{message}
        runuser -u postfix -- test -w /var/spool/postfix/hamwise/milter.sock
        kill $! && wait $!
    """)


def test_install_upgrade_remove_and_purge(sh):
    version = sh("dpkg-query --showformat='${Version}' --show hamwise")
    assert re.fullmatch(r"\d+\.\d+\.\d+\+\d{14}", version)
    assert sh("hamwise --version") == f"hamwise {version}"
    assert sh(f"stat -c '%U %a' {HOME} {HOME}/config.toml") == "hamwise 700\nhamwise 600"
    assert sh("systemctl is-enabled hamwise") == "enabled"
    assert "hamwise" not in sh("systemd-analyze verify hamwise.service")
    assert sh("find /usr/lib/hamwise ! -type l -perm /022 -o ! -user root") == ""

    assert "hamwise learn" in sh("man hamwise") and "--remove" in sh("man hamwise-connect")
    completing = """
        set +e; . /usr/share/bash-completion/completions/hamwise
        COMP_WORDS=(hamwise {}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        $(complete -p hamwise | grep -o '_shtab[^ ]*'); echo "${{COMPREPLY[@]}}"
    """
    assert sh(completing.format("hist")) == "history"
    assert sh(completing.format("serve --mil")) == "--milter"
    assert sh(completing.format("classify /tmp/exam")) == "/tmp/examples"

    before = sh("doveconf -n; postconf smtpd_milters non_smtpd_milters")
    sh("postconf -e mailbox_transport=lmtp:unix:private/dovecot-lmtp; hamwise-connect")
    sh("hamwise learn --ham /tmp/examples/ham --spam /tmp/examples/spam")
    taught, settings = lessons(sh), sh(f"cat {HOME}/config.toml")
    assert taught > 20
    assert "judge_at_delivery = true" in settings and "share_after = 2" in settings
    assert '"X-Hamwise":"spam;' in ask_the_daemon(sh, "slots-bonus.eml")

    sh("""
        dpkg-deb --raw-extract /tmp/hamwise.deb /tmp/next
        sed -i 's/^Version: .*/&1/' /tmp/next/DEBIAN/control
        dpkg-deb -Znone --build /tmp/next /tmp/next.deb
        systemctl disable hamwise
        dpkg --install --no-triggers /tmp/next.deb
    """)
    assert sh("dpkg-query --showformat='${Version}' --show hamwise") == f"{version}1"
    assert sh("systemctl is-enabled hamwise", status=1) == "disabled"
    assert (lessons(sh), sh(f"cat {HOME}/config.toml")) == (taught, settings)
    assert "hamwise/milter.sock" in sh("postconf smtpd_milters")
    assert '"X-Hamwise":"ham;' in ask_the_daemon(sh, "choir-concert.eml")
    assert sh("dpkg --verify hamwise") == ""

    sh(f"dpkg --remove --no-triggers hamwise; test -s {HOME}/journal.sqlite")
    assert sh("doveconf -n; postconf smtpd_milters non_smtpd_milters") == before
    sh("dpkg --purge --no-triggers hamwise")
    places = "/etc /usr/bin /usr/sbin /usr/lib /usr/share /var/lib /var/spool"
    assert sh(f"find {places} -maxdepth 4 -name '*hamwise*'") == ""


def test_connecting_keeps_what_the_administrator_has_set(sh):
    own = "/etc/dovecot/conf.d/95-own.conf"
    everything = f"doveconf -n; postconf -n; cat {HOME}/config.toml"
    sh(f"""
        postconf -e smtpd_milters=inet:127.0.0.1:8891 'non_smtpd_milters=$smtpd_milters'
        printf '\\xef\\xbb\\xbf[aliases]\\r\\nann = "anne"' >{HOME}/config.toml
        printf 'plugin {{\\n sieve_pipe_bin_dir = /srv\\n}}\\n' >{own}
    """)
    before = sh(everything)
    assert "Dovecot sets sieve_pipe_bin_dir already" in sh("hamwise-connect", status=1)
    assert sh(everything) == before

    sh(f"rm {own}; cp {HOME}/config.toml /tmp")
    sh(f"printf '\\xef\\xbb\\xbfhttp = \"127.0.0.1:11333\"' >{HOME}/config.toml")
    assert "Add /run/hamwise/http.sock to 'http'" in sh("hamwise-connect", status=1)

    assert "does not deliver by LMTP" in sh(f"cp /tmp/config.toml {HOME}; hamwise-connect")
    once = sh(everything)
    assert "judge_at_delivery" not in once
    assert '\nhttp = "/run/hamwise/http.sock"\n' in once
    assert "\nnon_smtpd_milters = inet:127.0.0.1:8891\n" in once
    assert "\nsmtpd_milters = inet:127.0.0.1:8891, { unix:hamwise/milter.sock," in once
    assert lessons(sh) == 0  # the settings can still be read

    # The other Dovecot's file is what an upgrade of Debian leaves behind.
    sh("cp /usr/share/hamwise/dovecot/2.4/99-hamwise.conf /etc/dovecot/conf.d; hamwise-connect")
    assert sh(everything) == once
    sh("hamwise-connect --remove")
    assert sh("postconf -h smtpd_milters") == "inet:127.0.0.1:8891"


@pytest.mark.parametrize("version", ["2.3", "2.4"])
def test_connecting_to_debians_dovecot_uses_its_name_for_junk(sh, version):
    if version == "2.4":
        if not DOVECOT_24.exists():
            needs.lacking("Dovecot 2.4, which .ci/prepare/dovecot-2.4.sh unpacks")
        mounting = f'mount --bind {DOVECOT_24}/usr /usr && PATH=/usr/sbin:/usr/bin exec "$@"'
        wrapper = f"#!/bin/sh\nexec unshare -m --propagation unchanged sh -c '{mounting}' sh"
        wrapper += ' "${0##*/}" "$@"'
        sh(f"""
            rm -r /etc/dovecot/conf.d
            cp -r {DOVECOT_24}/usr/share/dovecot/{{dovecot.conf,conf.d}} /etc/dovecot
            mkdir /tmp/bin && echo {shlex.quote(wrapper)} >/tmp/wrapper
            for name in dovecot doveconf sievec; do install /tmp/wrapper /tmp/bin/$name; done
        """)
    connect = "PATH=/tmp/bin:$PATH; hamwise-connect"
    assert f"Dovecot {version} files spam into Junk," in sh(connect)
    own = r"""
        namespace inbox {
          prefix = INBOX/
          mailbox "Junk & Co" {
            auto = subscribe
            special_use = \Junk
          }
        }
    """
    sh(f"echo '{own}' >/etc/dovecot/conf.d/95-own.conf")
    assert "files spam into INBOX/Junk & Co," in sh(connect)
    settings = sh("PATH=/tmp/bin:$PATH; doveconf -n")
    # Dovecot 2.4 matches a `mailbox` section only by the name without its prefix.
    assert settings.count("INBOX/Junk & Co") == (2 if version == "2.3" else 1)
    assert ('\nmailbox "Junk & Co" {\n  sieve_script' in settings) == (version == "2.4")
    assert 'fileinto :create "INBOX/Junk & Co";' in sh("cat /etc/dovecot/hamwise/file-spam.sieve")
