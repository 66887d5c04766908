"""A private Dovecot on loopback, with TLS from an authority of its own."""

import grp
import os
import pwd
import re
import shutil
import socket
import ssl
import subprocess
import tempfile
import time
from pathlib import Path

from imapclient import IMAPClient

PASSWORD = "correct-horse-battery"

_CONFIG = """
base_dir = {folder}/run
state_dir = {folder}/run
log_path = {folder}/log
protocols = imap
listen = 127.0.0.1
ssl = required
ssl_cert = <{folder}/certificate.pem
ssl_key = <{folder}/key.pem
auth_mechanisms = plain xoauth2
auth_failure_delay = 0
default_login_user = {login_user}
default_internal_user = {internal_user}
default_internal_group = {internal_group}
first_valid_uid = 1
mail_location = maildir:~/Maildir
mail_fsync = never
mailbox_idle_check_interval = 1s
imap_logout_format = bodies=%{{fetch_body_count}}
{first}
passdb {{
  driver = static
  args = password={password}
}}
userdb {{
  driver = static
  args = uid={uid} gid={gid} home={folder}/mail/%u
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  service_count = 0
  inet_listener imap {{
    port = {starttls_port}
  }}
  inet_listener imaps {{
    port = {port}
  }}
}}
namespace inbox {{
  inbox = yes
  mailbox Reklame {{
    special_use = \\Junk
  }}
  mailbox Weg {{
    special_use = \\Trash
  }}
}}
{extra}
"""


class Dovecot:
    """A context manager. Any user name logs in with `PASSWORD`, and has an empty Maildir."""

    def __init__(self, program, capabilities="", names=(), first=""):
        """`names` are more hosts for the certificate. `first` is set before the usual passdb."""
        # Not under pytest's folder, which only root may enter.
        self.folder = Path(tempfile.mkdtemp(prefix="hamwise-dovecot-"))
        self.folder.chmod(0o755)
        self.certificate = self.folder / "certificate.pem"
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
        hosts = "".join(f",DNS:{name}" for name in names)
        subject = f"-subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1{hosts}"
        files = "-keyout key.pem -out certificate.pem"
        command = ["openssl", *f"{request} {subject} {files}".split()]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)
        with (
            socket.create_server(("127.0.0.1", 0)) as one,
            socket.create_server(("127.0.0.1", 0)) as other,
        ):
            self.port, self.starttls_port = one.getsockname()[1], other.getsockname()[1]
        root = os.geteuid() == 0
        self.owner = pwd.getpwnam("nobody") if root else pwd.getpwuid(os.geteuid())
        (self.folder / "mail").mkdir()
        self.hand_over(self.folder / "mail")
        config = _CONFIG.format(
            folder=self.folder,
            port=self.port,
            starttls_port=self.starttls_port,
            first=first,
            password=PASSWORD,
            uid=self.owner.pw_uid,
            gid=self.owner.pw_gid,
            login_user="dovenull" if root else self.owner.pw_name,
            internal_user="dovecot" if root else self.owner.pw_name,
            internal_group="dovecot" if root else grp.getgrgid(self.owner.pw_gid).gr_name,
            extra=f"imap_capability = {capabilities}" if capabilities else "",
        )
        (self.folder / "dovecot.conf").write_text(config)
        self._process = subprocess.Popen([program, "-F", "-c", self.folder / "dovecot.conf"])

    def __enter__(self):
        deadline = time.monotonic() + 30
        while True:
            try:
                self.client("nobody").logout()
                return self
            except OSError:
                if self._process.poll() is not None or time.monotonic() > deadline:
                    self.__exit__()
                    raise
                time.sleep(0.05)

    def __exit__(self, *details):
        self._process.terminate()
        self._process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def client(self, user):
        context = ssl.create_default_context(cafile=self.certificate)
        client = IMAPClient("127.0.0.1", self.port, ssl_context=context, timeout=60)
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.login(user, PASSWORD)
        return client

    def address(self, user, port=None):
        return f"imaps://{user}@127.0.0.1:{port or self.port}"

    def environment(self):
        return {"SSL_CERT_FILE": str(self.certificate), "HAMWISE_PASSWORD": PASSWORD}

    def maildir(self, user):
        return self.folder / "mail" / user / "Maildir"

    def hand_over(self, folder):
        """Make files that were put in place the mail user's."""
        for path in [folder, *folder.rglob("*")]:
            os.chown(path, self.owner.pw_uid, self.owner.pw_gid)

    def bodies_sent(self, user):
        """How many bodies each of a user's finished sessions fetched, by Dovecot's own count."""
        log = (self.folder / "log").read_text()
        return [int(count) for count in re.findall(rf"imap\({user}\).*bodies=(\d+)", log)]
