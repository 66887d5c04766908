"""Postfix, Exim and Dovecot in a private folder, on loopback, set up from `contrib/`.

Only the absolute paths and the group's name in those files are replaced.
"""

import grp
import imaplib
import os
import pwd
import shutil
import smtplib
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import corpora
import needs
from daemon.running import Daemon, eventually, taught

CONTRIB = needs.REPOSITORY / "contrib"
EXIM = corpora.CACHE.with_name("hamwise-exim")
DOVECOT_24 = corpora.CACHE.with_name("hamwise-dovecot-2.4")
GROUP = "mail"  # stands for the group "hamwise"
PASSWORD = "secret"
_ACCOUNTS = {
    "2.3": f"""
mail_location = maildir:~/Maildir
auth_username_format = %Ln
passdb {{
  driver = static
  args = password={PASSWORD}
}}
userdb {{
  driver = static
  args = uid=nobody gid=nogroup home=MAIL/%n
}}""",
    "2.4": f"""
dovecot_config_version = 2.4.0
dovecot_storage_version = 2.4.0
mail_driver = maildir
mail_path = ~/Maildir
mail_home = MAIL/%{{user | username}}
mail_uid = nobody
mail_gid = nogroup
auth_username_format = %{{user | username | lower}}
passdb static {{
  password = {PASSWORD}
}}
userdb static {{
}}""",
}


def login_of(address):
    """As with system accounts, a user's name in Dovecot is not their address."""
    return address.partition("@")[0]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class MailSystem(ExitStack):
    def __init__(self):
        needs.root()
        super().__init__()
        # Not in pytest's folder, which the servers' own accounts cannot enter.
        self.root = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="hamwise-")))
        self.root.chmod(0o755)
        self.folder("spool")
        self.folder("run", group=GROUP, mode=0o2750)
        self.folder("spool/hamwise", group="postfix", mode=0o2750)
        taught(self.root / "home")

    def folder(self, name, user="root", group=0, mode=0o755):
        path = self.root / name
        path.mkdir(exist_ok=True)
        shutil.chown(path, user, group)
        path.chmod(mode)
        return path

    def recipe(self, name):
        text = (CONTRIB / name).read_text()
        for real, private in (
            ("/run/hamwise", self.root / "run"),
            ("/var/spool/postfix", self.root / "spool"),
            ("/etc/dovecot/hamwise", self.root / "sieve"),
            ("groups hamwise", f"groups {GROUP}"),
            ("group = hamwise", f"group = {GROUP}"),
            ("  hamwise = yes", f"  {GROUP} = yes"),
        ):
            text = text.replace(real, str(private))
        return text

    def hamwise(self, settings=""):
        """A taught daemon on the recipe's sockets, with only these other settings."""
        sockets = self.recipe("config.toml").partition("\n\n")[0]
        settings = f"{sockets}\n{self.recipe('postfix/config.toml')}{settings}"
        return Daemon(self.root / "home", settings, [], workers=2)

    def hamwise_as_shipped(self, home):
        files = ("config.toml", "postfix/config.toml", "dovecot/config.toml")
        return Daemon(home, "".join(map(self.recipe, files)), [])

    def logs(self):
        paths = [*self.root.glob("*.log"), *self.root.glob("exim*/spool/*nlog")]
        return "\n".join(path.read_text(errors="replace") for path in paths)

    def start(self, command, port, stop=None, **options):
        output = self.enter_context((self.root / f"{port}.log").open("wb"))
        process = subprocess.Popen(command, stdout=output, stderr=output, **options)
        self.callback(process.wait, 30)
        self.callback(stop or process.terminate)
        eventually(lambda: process.poll() is not None or is_open(port))
        assert process.poll() is None, self.logs()

    def start_dovecot(self, version):
        if version == "2.3":
            dovecot, sievec = [needs.program("dovecot")], [needs.program("sievec")]
        elif DOVECOT_24.exists():
            mounting = f'mount --bind {DOVECOT_24}/usr /usr && exec "$@"'
            debian_13 = [needs.program("unshare"), "--mount", "sh", "-c", mounting, "sh"]
            dovecot, sievec = [*debian_13, "/usr/sbin/dovecot"], [*debian_13, "/usr/bin/sievec"]
        else:
            needs.lacking("Dovecot 2.4, which .ci/prepare/dovecot-2.4.sh unpacks")
        self.imap_port, self.lmtp_port = free_port(), free_port()
        for path in (CONTRIB / "dovecot/hamwise").iterdir():
            copy = Path(shutil.copy(path, self.folder("sieve")))
            copy.write_text(self.recipe(path))
        config = self.root / "dovecot.conf"
        accounts = _ACCOUNTS[version].replace("MAIL", str(self.folder("mail", "nobody")))
        config.write_text(f"""{accounts}
base_dir = {self.root}/dovecot
state_dir = {self.root}/dovecot-state
log_path = {self.root}/dovecot.log
protocols = imap lmtp
listen = 127.0.0.1
hostname = home.example
ssl = no
service imap-login {{
  inet_listener imap {{
    port = {self.imap_port}
  }}
}}
service lmtp {{
  inet_listener lmtp {{
    port = {self.lmtp_port}
  }}
}}
namespace inbox {{
  inbox = yes
  mailbox Junk {{
    special_use = \\Junk
  }}
  mailbox Trash {{
    auto = create
  }}
  mailbox "Deleted Items" {{
    auto = create
  }}
  mailbox Oubliette {{
    auto = create
    special_use = \\Trash
  }}
}}
{self.recipe(f"dovecot/{version}/99-hamwise.conf")}""")
        subprocess.run([*sievec, "-c", config, self.root / "sieve"], check=True)
        self.start([*dovecot, "-F", "-c", config], self.imap_port)

    def start_postfix(self):
        port, config = free_port(), self.folder("postfix")
        (config / "main.cf").write_text(f"""
compatibility_level = 3.6
queue_directory = {self.root}/spool
data_directory = {self.folder("postfix-data", "postfix")}
maillog_file_prefixes = {self.root}
maillog_file = {self.root}/postfix.log
myhostname = mx.home.example
mydestination =
alias_maps =
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
smtpd_peername_lookup = no
smtp_dns_support_level = disabled
lmtp_dns_support_level = disabled
smtpd_relay_restrictions = reject_unauth_destination
smtpd_authorized_xclient_hosts = 127.0.0.1
default_transport = error
relay_transport = error
message_size_limit = 30000000
virtual_mailbox_domains = home.example
virtual_transport = lmtp:inet:[127.0.0.1]:{self.lmtp_port}
{self.recipe("postfix/main.cf")}""")
        (config / "master.cf").write_text(f"""
127.0.0.1:{port} inet n - y - - smtpd
pickup unix n - n 1 1 pickup
cleanup unix n - n - 0 cleanup
qmgr unix n - n 300 1 qmgr
rewrite unix - - n - - trivial-rewrite
bounce unix - - n - 0 bounce
defer unix - - n - 0 bounce
trace unix - - n - 0 bounce
proxymap unix - - n - - proxymap
error unix - - n - - error
retry unix - - n - - error
lmtp unix - - n - - lmtp
anvil unix - - n - 1 anvil
scache unix - - n - 1 scache
postlog unix-dgram n - n - 1 postlogd
""")
        for path in config.iterdir():
            os.utime(path, (0, 0))  # Postfix waits for a file that was written just now
        postfix = [needs.program("postfix"), "-c", config]
        self.start(
            [*postfix, "start-fg"], port, lambda: subprocess.run([*postfix, "abort"], check=True)
        )
        return port

    def start_exim(self, spamd_address=None, acl=None):
        if not EXIM.exists():
            needs.lacking("Exim, which .ci/prepare/exim.sh unpacks")
        port, folder = free_port(), self.folder(f"exim-{bool(spamd_address)}")
        _, _, user, group, *_ = pwd.getpwnam("daemon")
        (folder / "passwd").write_text(
            f"Debian-exim:x:{user}:{group}::/:/bin/false\n" + Path("/etc/passwd").read_text()
        )
        # The second line is what the recipe's `adduser Debian-exim hamwise` writes.
        (folder / "group").write_text(
            f"Debian-exim:x:{group}:\nhamwise:x:{grp.getgrnam(GROUP).gr_gid}:Debian-exim\n"
        )
        spool = self.folder(folder / "spool", "daemon", group)
        (folder / "exim.conf").write_text(f"""
primary_hostname = mx.home.example
spool_directory = {spool}
log_file_path = {spool}/%slog
local_interfaces = 127.0.0.1.{port}
keep_environment =
deliver_drop_privilege
tls_advertise_hosts =
acl_smtp_rcpt = check_rcpt
acl_smtp_data = check_data
{f"spamd_address = {spamd_address}" if spamd_address else self.recipe("exim/main.conf")}
begin acl
check_rcpt:
  accept domains = home.example
check_data:
{acl or self.recipe("exim/acl-data.conf")}
  accept
begin routers
mailboxes:
  driver = manualroute
  route_list = home.example 127.0.0.1 byname
  self = send
  transport = dovecot
begin transports
dovecot:
  driver = smtp
  protocol = lmtp
  port = {self.lmtp_port}
""")
        libraries = {str(path.parent) for path in EXIM.glob("**/lib*.so*")}
        environment = {
            "LD_LIBRARY_PATH": ":".join(libraries),
            "LD_PRELOAD": "libnss_wrapper.so",
            "NSS_WRAPPER_PASSWD": str(folder / "passwd"),
            "NSS_WRAPPER_GROUP": str(folder / "group"),
        }
        command = [EXIM / "usr/sbin/exim4", "-C", folder / "exim.conf", "-bdf"]
        self.start(command, port, env=environment)
        return port

    def send(self, port, raw, user, login=None):
        with smtplib.SMTP("127.0.0.1", port, "client.example", timeout=30) as client:
            if login:
                client.ehlo()
                assert client.docmd("XCLIENT", f"LOGIN={login}")[0] == 220
                client.ehlo()
            client.sendmail("sender@elsewhere.example", user.split(), raw.replace(b"\n", b"\r\n"))

    def arrival(self, user):
        """The folder and bytes of a user's only new message."""
        maildir = self.root / "mail" / login_of(user) / "Maildir"
        (path,) = eventually(lambda: list(maildir.glob("**/new/*")))
        folder = path.parent.parent
        return "INBOX" if folder == maildir else folder.name[1:], path.read_bytes()

    @contextmanager
    def imap(self, user, folder):
        with imaplib.IMAP4("127.0.0.1", self.imap_port, timeout=30) as client:
            client.login(user, PASSWORD)
            assert client.select(f'"{folder}"')[1] != [b"0"]
            yield client

    def move(self, user, source, target):
        """Move a folder's newest message."""
        with self.imap(user, source) as client:
            client.create(f'"{target}"')
            assert client.uid("MOVE", "*", f'"{target}"')[0] == "OK"

    def store(self, user, folder, change, flag):
        with self.imap(user, folder) as client:
            assert client.store("*", change, flag)[0] == "OK"
