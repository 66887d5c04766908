"""Finding the server, with stand-ins for DNS and the web."""

import pytest
from setting_up.stand_ins import AUTOCONFIG, autoconfig
from watch.dovecot import PASSWORD

from hamwise.setup.autoconfig import parse

SRV = "_imaps._tcp.example.org", "SRV"
WELL_KNOWN = "example.org/.well-known/autoconfig/mail/config-v1.1.xml"


def found(machine, email, *answers):
    """The address that is saved. Without answers, nothing may be asked."""
    stdin = "\n".join([*answers, PASSWORD, "y\n"])
    machine.run("setup", email, "--no-service", *([] if answers else ["--yes"]), stdin=stdin)
    return machine.mailboxes()[-1]["address"]


def not_found(machine, email):
    return machine.run("setup", email, "--no-service", "--yes", stdin=PASSWORD, status=2)


def test_a_large_provider_needs_no_looking_up(machine, provider):
    assert found(machine, "Robin@GMail.com") == "imaps://Robin@GMail.com@imap.gmail.com"
    assert provider.dns.asked == provider.web.asked == []


def test_the_domains_own_file_may_name_starttls_and_another_login(machine, provider):
    provider.web.pages[AUTOCONFIG] = b"<html>This domain is parked"
    provider.web.pages[WELL_KNOWN] = "https://login.test/moved"
    provider.web.pages["/moved"] = autoconfig(kind="STARTTLS", port=143, login="%EMAILLOCALPART%")
    assert found(machine, "kim@example.org") == "imap://kim@post.example.org"
    machine.run("watch", "--once")
    machine.run("setup", "--remove", "kim@example.org")


def test_no_file_is_taken_from_plain_http(machine, provider, email):
    machine.route({"login.test:80": provider.introspection.port})
    provider.introspection.pages["/plain"] = autoconfig()
    provider.web.pages[AUTOCONFIG] = "http://login.test/plain"
    assert f"imaps://{email}@HOST" in not_found(machine, email)
    assert not any("thunderbird" in page for page in provider.web.asked)


def test_srv_records_by_priority_and_the_local_part_as_a_login(machine, provider):
    provider.dns.records[SRV] = ["20 0 993 spare.example.org.", "10 0 993 post.example.org."]
    assert found(machine, "short@example.org") == "imaps://short@post.example.org"


def test_srv_records_may_offer_only_starttls(machine, provider, email):
    provider.dns.records[SRV] = ["0 0 0 ."]
    provider.dns.records["_imap._tcp.example.org", "SRV"] = ["0 1 143 post.example.org."]
    assert found(machine, email) == f"imap://{email}@post.example.org"


def test_a_server_that_dns_names_outside_the_domain_needs_consent(machine, provider, email):
    provider.dns.records[SRV] = ["0 0 993 post.elsewhere.test."]
    assert "outside example.org" in not_found(machine, email)
    assert found(machine, email, "y").endswith("@post.elsewhere.test")
    assert found(machine, f"x{email}", "", "post.example.org").endswith("@post.example.org")


def test_a_domain_that_a_large_provider_hosts(machine, provider, email):
    provider.dns.records["example.org", "MX"] = ["5 alt.mail.test.", "1 ASPMX.L.GOOGLE.COM."]
    assert found(machine, email) == f"imaps://{email}@imap.gmail.com"


def test_a_usual_name_counts_only_with_its_certificate(machine, provider, email):
    machine.route({f"{name}.example.org:993": provider.dovecot.port for name in ("imap", "mail")})
    assert found(machine, email) == f"imaps://{email}@mail.example.org"


def test_the_database_is_told_only_domains(machine, provider, email):
    provider.dns.records["example.org", "MX"] = ["1 mx1.elsewhere.test."]
    provider.web.pages["/v1.1/elsewhere.test"] = autoconfig("post.elsewhere.test")
    assert found(machine, email, "y") == f"imaps://{email}@post.elsewhere.test"
    asked = [page.rpartition("/")[2] for page in provider.web.asked if "thunderbird" in page]
    assert asked == ["example.org", "elsewhere.test"]


@pytest.mark.parametrize(
    ("typed", "address"),
    [
        (" Post.Example.org:143 ", "imap://kim@example.org@post.example.org"),
        ("imaps://k1@post.example.org/", "imaps://k1@post.example.org"),
    ],
)
def test_the_server_as_the_user_types_it(machine, typed, address):
    assert found(machine, "kim@example.org", "n", typed) == address


@pytest.mark.parametrize(
    "content",
    [
        autoconfig(kind="plain", port=143),
        autoconfig(port="many"),
        autoconfig(host=""),
        autoconfig().replace(b"UTF-8", b"no-such-charset"),
        b"",
    ],
)
def test_a_file_with_no_usable_server(content):
    assert parse(content, "kim@example.org") is None


def test_a_file_as_windows_saves_it():
    content = b"\xef\xbb\xbf" + autoconfig(kind=" ssl ").replace(b"\n", b"\r\n")
    assert parse(content, "kim@example.org") == parse(autoconfig(), "kim@example.org") is not None
