"""Finding the IMAP server of a mail address."""

from __future__ import annotations

import socket
import ssl
from dataclasses import replace
from typing import Any
from urllib.parse import quote

import dns.exception
import dns.resolver

from hamwise.errors import UsageError
from hamwise.mail.domains import registered
from hamwise.setup import autoconfig, providers
from hamwise.setup.autoconfig import TIMEOUT_SECONDS, Server
from hamwise.setup.dialogue import Dialogue
from hamwise.watch.account import STARTTLS_PORT, TLS_PORT, Account

_STARTTLS_PORTS = (STARTTLS_PORT, 1143)  # the second is what local bridges use


def find(email: str, dialogue: Dialogue) -> Server:
    """The surest sources come first. No third party is consulted without consent."""
    domain = _domain_of(email)
    if provider := providers.by_domain(domain):
        return Server([provider.account(email)])
    dialogue.say(f"Looking for the mail server of {domain}.")
    server = autoconfig.from_domain(email, domain) or _from_srv(email, domain, dialogue)
    if server:
        return server
    records = sorted(_records(domain, "MX"), key=lambda record: record.preference)
    exchanger = _host(records[0].exchange) if records else ""
    if provider := providers.by_exchanger(exchanger):
        return Server([provider.account(email)])
    for host in (f"imap.{domain}", f"mail.{domain}"):
        if _speaks_tls(host):
            return _with_either_login(Account(email, host, TLS_PORT))
    if dialogue.unattended:
        raise UsageError(
            f"The mail server of {domain} was not found: name it, as in"
            f" hamwise setup imaps://{email}@HOST."
        )
    return _from_database(email, domain, exchanger, dialogue) or _from_user(email, dialogue)


def _domain_of(email: str) -> str:
    local, _, domain = email.partition("@")
    try:
        domain = domain.encode("idna").decode().lower()
    except UnicodeError:
        domain = ""
    is_name = domain.replace(".", "").replace("-", "").isalnum()
    if not (is_name and local and local.isprintable() and ":" not in local):
        # It is not repeated, in case it holds a password.
        raise UsageError("Give a mail address, a Maildir's path, or imaps://user@host.")
    return domain


def _from_srv(email: str, domain: str, dialogue: Dialogue) -> Server | None:
    for service, starttls in (("_imaps", False), ("_imap", True)):
        records = _records(f"{service}._tcp.{domain}", "SRV")
        for record in sorted(records, key=lambda record: (record.priority, -record.weight)):
            account = Account(email, _host(record.target), record.port, starttls)
            if not (account.host and account.port):  # which says that there is no such service
                continue
            # Anyone on the way can forge DNS, and have a good certificate for a host of their own.
            if providers.is_within(account.host, domain) or providers.of(account):
                return _with_either_login(account)
            if dialogue.unattended:
                raise UsageError(
                    f"DNS names {account.host}, which is outside {domain}, as its mail server:"
                    f" if that is right, run hamwise setup {account.url}."
                )
            if dialogue.confirm(f"DNS names {account.host} as your server. Is that right?", False):
                return _with_either_login(account)
            return _from_user(email, dialogue)
    return None


def _from_database(email: str, domain: str, exchanger: str, dialogue: Dialogue) -> Server | None:
    question = f"It was not found. Ask Thunderbird's database at {autoconfig.DATABASE}?"
    if not dialogue.confirm(question, False):
        return None
    # A hosted domain is listed under that of its mail exchanger.
    names = dict.fromkeys([domain, registered(exchanger.encode()).decode() or domain])
    found = (autoconfig.from_database(email, name) for name in names)
    return next(filter(None, found), None)


def _from_user(email: str, dialogue: Dialogue) -> Server:
    answer = dialogue.ask("Your IMAP server, as HOST or HOST:PORT:")
    scheme, _, place = answer.rpartition("://")
    if "@" in place:
        return Server([Account.parse(f"{scheme or 'imaps'}://{place}")])
    try:
        account = Account.parse(f"{scheme or 'imaps'}://{quote(email)}@{place}")
    except UsageError:
        raise UsageError("A server is written imap.example.org or imap.example.org:993.") from None
    return _with_either_login(
        replace(account, starttls=account.starttls or account.port in _STARTTLS_PORTS)
    )


def _with_either_login(account: Account) -> Server:
    """Where nothing names the login, RFC 6186 has the address tried, and then its local part."""
    return Server([account, replace(account, user=account.user.partition("@")[0])])


def _records(name: str, kind: str) -> list[Any]:
    try:
        return list(dns.resolver.resolve(name, kind, lifetime=TIMEOUT_SECONDS))
    except (dns.exception.DNSException, OSError):
        return []


def _host(name: object) -> str:
    return str(name).rstrip(".").lower()


def _speaks_tls(host: str) -> bool:
    """With a good certificate, since at a web host any name may lead to some other server."""
    try:
        with socket.create_connection((host, TLS_PORT), TIMEOUT_SECONDS) as connection:
            ssl.create_default_context().wrap_socket(connection, server_hostname=host).close()
    except OSError:
        return False
    return True
