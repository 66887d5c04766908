"""A domain's DNS, its web sites and its OAuth2 server, on loopback."""

import base64
import hashlib
import itertools
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import BaseRequestHandler, UDPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import dns.message
import dns.rdatatype
import dns.rrset


class Serving:
    """A context manager for a server of the standard library."""

    def __enter__(self):
        self.port = self.server_address[1]
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *details):
        self.shutdown()
        self.server_close()


class Dns(Serving, UDPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _DnsHandler)
        #: By name and type, such as ("example.org", "MX"): ["10 mx.example.org."].
        self.records = {}
        self.asked = []


class _DnsHandler(BaseRequestHandler):
    def handle(self):
        packet, sock = self.request
        query = dns.message.from_wire(packet)
        name, kind = query.question[0].name, dns.rdatatype.to_text(query.question[0].rdtype)
        self.server.asked.append(key := (str(name).rstrip("."), kind))
        answer = dns.message.make_response(query)
        if key in self.server.records:
            answer.answer.append(
                dns.rrset.from_text(name, 0, "IN", kind, *self.server.records[key])
            )
        sock.sendto(answer.to_wire(), self.client_address)


class Web(Serving, ThreadingHTTPServer):
    """`pages` maps a host and path to bytes, or to a function of the request's fields."""

    def __init__(self, folder=None):
        super().__init__(("127.0.0.1", 0), _WebHandler)
        self.pages, self.asked = {}, []
        if folder:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(folder / "certificate.pem", folder / "key.pem")
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def handle_error(self, *details):
        pass


class _WebHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.headers["Host"] + self.path)
        url = urlsplit(self.path)
        form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        pages = self.server.pages
        page = pages.get(self.headers["Host"] + url.path, pages.get(url.path))
        answer = page(dict(parse_qsl(form or url.query))) if callable(page) else page
        if isinstance(answer, str):
            self.send_response(302)
            self.send_header("Location", answer)
            answer = b""
        elif isinstance(answer, dict):
            self.send_response(400 if "error" in answer else 200)
            answer = json.dumps(answer).encode()
        else:
            self.send_response(404 if answer is None else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(answer or b"")))
        self.end_headers()
        self.wfile.write(answer or b"")

    do_POST = do_GET

    def log_message(self, *details):
        pass


class TokenServer:
    """A strict one: it checks PKCE and the client, and takes each token only once."""

    CLIENT = "the-client"
    _numbers = itertools.count()

    def __init__(self, user):
        self.user = user
        self.client_secret = None
        self.consents = True
        self.gives_refresh_tokens = True
        self.is_down = False
        self.access_tokens, self.refresh_tokens, self.issued = set(), set(), []
        self.authorization, self.polls = {}, 0

    def authorize(self, fields):
        self.authorization = fields
        outcome = {"code": "the-code"} if self.consents else {"error": "access_denied"}
        return f"{fields['redirect_uri']}?{urlencode({'state': fields['state'], **outcome})}"

    def device(self, fields):
        if fields.get("client_id") != self.CLIENT:
            return {"error": "invalid_client", "error_description": "No such client.\r\nTrace: 1"}
        self.authorization = fields
        codes = {"device_code": "the-device", "user_code": "ABCD-EFGH"}
        return {**codes, "verification_uri": "https://login.test/", "expires_in": 60, "interval": 1}

    def token(self, fields):
        if self.is_down:
            return b"<html>Down for maintenance</html>"
        if (fields["client_id"], fields.get("client_secret")) != (self.CLIENT, self.client_secret):
            return {"error": "invalid_client"}
        if error := self._refusal(fields):
            return {"error": error}
        number = next(self._numbers)
        token = {"access_token": f"access-{number}", "token_type": "Bearer", "expires_in": 3600}
        self.access_tokens.add(token["access_token"])
        if self.gives_refresh_tokens:
            token["refresh_token"] = f"refresh-{number}"
            self.refresh_tokens.add(token["refresh_token"])
        self.issued += [f"access-{number}", f"refresh-{number}"]
        return token

    def introspect(self, fields):
        return {"active": str(fields["token"] in self.access_tokens).lower(), "email": self.user}

    def _refusal(self, fields):
        if fields["grant_type"] == "refresh_token":
            is_good = fields["refresh_token"] in self.refresh_tokens
            self.refresh_tokens.discard(fields["refresh_token"])
        elif fields["grant_type"] == "authorization_code":
            digest = hashlib.sha256(fields["code_verifier"].encode()).digest()
            challenge = base64.urlsafe_b64encode(digest).decode().rstrip("=")
            asked = self.authorization["code_challenge"], self.authorization["redirect_uri"]
            is_good = (fields["code"], challenge, fields["redirect_uri"]) == ("the-code", *asked)
        else:
            self.polls += 1
            if self.polls == 1:
                return "authorization_pending"
            if not self.consents:
                return "access_denied"
            is_good = fields["device_code"] == "the-device"
        return None if is_good else "invalid_grant"


def autoconfig(host="post.example.org", kind="SSL", port=993, login="%EMAILADDRESS%", oauth=False):
    server = f"""<hostname>{host}</hostname><port>{port}</port><socketType>{kind}</socketType>
        <username>{login}</username>
        <authentication>{"OAuth2" if oauth else "password-cleartext"}</authentication>"""
    return f"""<?xml version="1.0" encoding="UTF-8"?>
    <clientConfig version="1.1"><emailProvider id="example.org">
      <incomingServer type="pop3">{server.replace(host, "pop.example.org")}</incomingServer>
      <incomingServer type="imap">{server}</incomingServer>
    </emailProvider><oAuth2>
      <scope>mail offline_access</scope><clientID>{TokenServer.CLIENT}</clientID>
      <authURL>https://login.test/authorize</authURL><tokenURL>https://login.test/token</tokenURL>
    </oAuth2></clientConfig>""".encode()


AUTOCONFIG = "autoconfig.example.org/mail/config-v1.1.xml"
