"""A Sigstore on loopback: GitHub's token endpoint, Fulcio with a CT log, Rekor v1, a timestamp authority and TUF.

`sigstore.py DIR [FAULT...]` writes trusted_root.json, signing_config.json and tuf_root.json into DIR, prints its
URL, and serves until its standard input closes. A fault is `PATH=STATUS`, and answers one request.
"""

import json
import sys
import threading
import time
from base64 import b64decode, b64encode, urlsafe_b64encode
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import tuf
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    PublicFormat,
    load_pem_public_key,
)
from cryptography.x509.oid import ExtendedKeyUsageOID

Json = dict[str, Any]

ISSUER = "https://token.actions.githubusercontent.com"
OWNER = "https://github.com/acme"
WORKFLOW = f"{OWNER}/brakes/.github/workflows/release.yml@refs/tags/v1"
SUBJECT = "repo:acme/brakes:ref:refs/tags/v1"
# The last number of each of Fulcio's extensions, and its value.
CLAIMS = {
    8: ISSUER,
    9: WORKFLOW,
    11: "github-hosted",
    12: f"{OWNER}/brakes",
    13: next((word.removeprefix("commit=") for word in sys.argv[2:] if word.startswith("commit=")), "c0ffee00" * 5),
    16: OWNER,
    18: WORKFLOW,
}
FOREVER = {"start": "2020-01-01T00:00:00Z"}
# The files of the TUF repository.
PUBLISHED: dict[str, bytes] = {}


def text64(data: bytes) -> str:
    return b64encode(data).decode()


def canonical(value: Json) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def digest_of(data: bytes) -> Json:
    return {"algorithm": "sha256", "value": sha256(data).hexdigest()}


def prefixed(width: int, data: bytes) -> bytes:
    return len(data).to_bytes(width) + data


def der(tag: int, *parts: bytes) -> bytes:
    data = b"".join(parts)
    width = (len(data).bit_length() + 7) // 8
    return bytes([tag]) + (prefixed(1, data) if len(data) < 128 else bytes([0x80 + width]) + prefixed(width, data))


def sequence(*parts: bytes) -> bytes:
    return der(0x30, *parts)


def integer(value: int) -> bytes:
    return der(0x02, value.to_bytes(value.bit_length() // 8 + 1))


def oid(encoded: str) -> bytes:
    return der(0x06, bytes.fromhex(encoded))


class Key:
    def __init__(self) -> None:
        self.secret = ec.generate_private_key(ec.SECP256R1())
        self.der = self.secret.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
        self.id = sha256(self.der).digest()

    def sign(self, data: bytes) -> bytes:
        return self.secret.sign(data, ec.ECDSA(SHA256()))

    def as_log(self, url: str) -> Json:
        key = {"rawBytes": text64(self.der), "keyDetails": "PKIX_ECDSA_P256_SHA_256", "validFor": FOREVER}
        return {"baseUrl": url, "hashAlgorithm": "SHA2_256", "publicKey": key, "logId": {"keyId": text64(self.id)}}


class Fulcio:
    NAME = x509.Name.from_rfc4514_string("CN=loopback,O=witness tests")

    def __init__(self) -> None:
        self.key, self.ct_key = Key(), Key()
        root = self.draft(self.key.secret.public_key(), self.NAME, is_authority=True)
        self.root = root.add_extension(x509.BasicConstraints(True, None), True).sign(self.key.secret, SHA256())

    def draft(self, key: ec.EllipticCurvePublicKey, name: x509.Name, is_authority: bool) -> x509.CertificateBuilder:
        now, slack = datetime.now(UTC), timedelta(minutes=600 if is_authority else 10)
        usage = x509.KeyUsage(not is_authority, False, False, False, False, is_authority, False, False, False)
        builder = x509.CertificateBuilder(self.NAME, name, key, x509.random_serial_number(), now - slack, now + slack)
        return builder.add_extension(usage, True).add_extension(x509.SubjectKeyIdentifier.from_public_key(key), False)

    def timestamp(self, precertificate: x509.Certificate) -> x509.UnrecognizedExtension:
        """A signed certificate timestamp, as RFC 6962 lays it out in sections 3.2 and 3.3."""
        when = int(time.time() * 1000).to_bytes(8)
        entry = b"\0\1" + self.key.id + prefixed(3, precertificate.tbs_certificate_bytes)
        signature = self.ct_key.sign(b"\0\0" + when + entry + b"\0\0")
        stamp = b"\0" + self.ct_key.id + when + b"\0\0\4\3" + prefixed(2, signature)
        name = x509.ObjectIdentifier("1.3.6.1.4.1.11129.2.4.2")
        return x509.UnrecognizedExtension(name, der(0x04, prefixed(2, prefixed(2, stamp))))

    def certify(self, request: Json) -> Json:
        key = load_pem_public_key(request["publicKeyRequest"]["publicKey"]["content"].encode())
        assert isinstance(key, ec.EllipticCurvePublicKey)
        key.verify(b64decode(request["publicKeyRequest"]["proofOfPossession"]), SUBJECT.encode(), ec.ECDSA(SHA256()))
        draft = self.draft(key, x509.Name([]), is_authority=False)
        draft = draft.add_extension(x509.SubjectAlternativeName([x509.UniformResourceIdentifier(WORKFLOW)]), True)
        draft = draft.add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.CODE_SIGNING]), False)
        for number, value in CLAIMS.items():
            name = x509.ObjectIdentifier(f"1.3.6.1.4.1.57264.1.{number}")
            draft = draft.add_extension(x509.UnrecognizedExtension(name, der(0x0C, value.encode())), False)
        draft = draft.add_extension(self.timestamp(draft.sign(self.key.secret, SHA256())), False)
        chain = [
            link.public_bytes(Encoding.PEM).decode() for link in (draft.sign(self.key.secret, SHA256()), self.root)
        ]
        return {"signedCertificateEmbeddedSct": {"chain": {"certificates": chain}}}


class Clock:
    """A timestamp authority (RFC 3161), under Fulcio's root."""

    SHA256, ECDSA_SHA256 = sequence(oid("608648016503040201")), sequence(oid("2a8648ce3d040302"))
    SIGNED_DATA, TST_INFO = oid("2a864886f70d010702"), oid("2a864886f70d0109100104")
    CONTENT_TYPE, MESSAGE_DIGEST = oid("2a864886f70d010903"), oid("2a864886f70d010904")

    def __init__(self, fulcio: Fulcio) -> None:
        self.key = Key()
        draft = fulcio.draft(self.key.secret.public_key(), x509.Name.from_rfc4514_string("CN=clock"), False)
        draft = draft.add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.TIME_STAMPING]), True)
        self.certificate = draft.sign(fulcio.key.secret, SHA256())

    def stamp(self, request: bytes) -> bytes:
        # A request is short enough for every length to be one byte: a version, the imprint, and then a nonce.
        imprint, rest = request[5 : 7 + request[6]], request[7 + request[6] :]
        nonce = rest[: 2 + rest[1]] if rest.startswith(b"\2") else b""
        now = der(0x18, datetime.now(UTC).strftime("%Y%m%d%H%M%SZ").encode())
        info = sequence(integer(1), oid("2a030405"), imprint, integer(x509.random_serial_number()), now, nonce)
        signed = sequence(self.CONTENT_TYPE, der(0x31, self.TST_INFO))
        signed += sequence(self.MESSAGE_DIGEST, der(0x31, der(0x04, sha256(info).digest())))
        who = sequence(Fulcio.NAME.public_bytes(), integer(self.certificate.serial_number))
        signature = der(0x04, self.key.sign(der(0x31, signed)))
        signer = sequence(integer(1), who, self.SHA256, der(0xA0, signed), self.ECDSA_SHA256, signature)
        content = sequence(self.TST_INFO, der(0xA0, der(0x04, info)))
        certificates = der(0xA0, self.certificate.public_bytes(Encoding.DER))
        data = sequence(integer(3), der(0x31, self.SHA256), content, certificates, der(0x31, signer))
        return sequence(sequence(integer(0)), sequence(self.SIGNED_DATA, der(0xA0, data)))


def tree(leaves: list[bytes]) -> tuple[bytes, list[bytes]]:
    """The Merkle root, and the audit path of the last leaf (RFC 6962, section 2.1)."""
    if len(leaves) == 1:
        return leaves[0], []
    split = 1 << (len(leaves) - 1).bit_length() - 1
    (left, _), (right, path) = tree(leaves[:split]), tree(leaves[split:])
    return sha256(b"\1" + left + right).digest(), [*path, left]


class Rekor:
    def __init__(self) -> None:
        self.key = Key()
        self.leaves = [sha256(b"an earlier entry %d" % number).digest() for number in range(5)]

    def append(self, entry: Json) -> Json:
        if entry["kind"] == "dsse":
            proposed = entry["spec"]["proposedContent"]
            envelope = json.loads(proposed["envelope"])
            entry["spec"] = {
                "envelopeHash": digest_of(proposed["envelope"].encode()),
                "payloadHash": digest_of(b64decode(envelope["payload"])),
                "signatures": [{"signature": envelope["signatures"][0]["sig"], "verifier": proposed["verifiers"][0]}],
            }
        body, index = canonical(entry), len(self.leaves)
        self.leaves.append(sha256(b"\0" + body).digest())
        root, path = tree(self.leaves)
        note = f"loopback - 1\n{index + 1}\n{text64(root)}\n"
        proof = {
            "checkpoint": f"{note}\n\u2014 loopback {text64(self.key.id[:4] + self.key.sign(note.encode()))}\n",
            "hashes": [step.hex() for step in path],
            "logIndex": index,
            "rootHash": root.hex(),
            "treeSize": index + 1,
        }
        logged = {
            "body": text64(body),
            "integratedTime": int(time.time()),
            "logID": self.key.id.hex(),
            "logIndex": index,
        }
        verification = {"inclusionProof": proof, "signedEntryTimestamp": text64(self.key.sign(canonical(logged)))}
        return {self.leaves[-1].hex(): logged | {"verification": verification}}


def token() -> Json:
    claims = {"iss": ISSUER, "sub": SUBJECT, "aud": "sigstore", "iat": int(time.time()), "exp": int(time.time()) + 600}
    parts = [canonical({"alg": "RS256"}), canonical(claims), b"unsigned"]
    return {"value": ".".join(urlsafe_b64encode(part).decode().rstrip("=") for part in parts)}


FULCIO, REKOR, FAULTS = Fulcio(), Rekor(), sys.argv[2:]
CLOCK = Clock(FULCIO)


class Handler(BaseHTTPRequestHandler):
    def answer(self, status: int, reply: Json | bytes) -> None:
        fault = next((fault for fault in FAULTS if fault.startswith(self.path.split("?")[0] + "=")), None)
        if fault:
            FAULTS.remove(fault)
            status, reply = int(fault.split("=")[1]), {"message": "a staged fault"}
        self.send_response(status)
        is_stamp = self.path == "/api/v1/timestamp"
        self.send_header("Content-Type", "application/timestamp-reply" if is_stamp else "application/json")
        if status == 201:
            # Rekor names the new entry here, and cosign looks it up by that name.
            self.send_header("ETag", REKOR.leaves[-1].hex())
        self.end_headers()
        self.wfile.write(reply if isinstance(reply, bytes) else canonical(reply))

    def do_GET(self) -> None:
        if self.path.startswith("/tuf/"):
            published = PUBLISHED.get(self.path.removeprefix("/tuf"))
            return self.answer(200 if published else 404, published or {})
        # cosign writes the scheme in lower case, as HTTP allows.
        is_job = self.headers["Authorization"] in ("Bearer job-secret", "bearer job-secret")
        allowed = is_job and self.path == "/token?job=1&audience=sigstore"
        self.answer(*((200, token()) if allowed else (401, {})))

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/api/v1/timestamp":
            return self.answer(200, CLOCK.stamp(request))
        services = {"/api/v2/signingCert": (200, FULCIO.certify), "/api/v1/log/entries": (201, REKOR.append)}
        status, serve = services[self.path]
        self.answer(status, serve(json.loads(request)))

    def log_message(self, format: str, *args: Any) -> None:
        pass


def describe(folder: Path, url: str) -> None:
    def authority(*chain: x509.Certificate) -> Json:
        certificates = [{"rawBytes": text64(link.public_bytes(Encoding.DER))} for link in chain]
        subject = {"organization": "witness tests", "commonName": "loopback"}
        return {"subject": subject, "uri": url, "certChain": {"certificates": certificates}, "validFor": FOREVER}

    root = {
        "mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1",
        "certificateAuthorities": [authority(FULCIO.root)],
        "timestampAuthorities": [authority(CLOCK.certificate, FULCIO.root)],
        "tlogs": [REKOR.key.as_log(url)],
        "ctlogs": [FULCIO.ct_key.as_log(url)],
    }
    service = [{"url": url, "majorApiVersion": 1, "validFor": FOREVER, "operator": "loopback"}]
    config = {
        "mediaType": "application/vnd.dev.sigstore.signingconfig.v0.2+json",
        "caUrls": service,
        "rekorTlogUrls": service,
        "rekorTlogConfig": {"selector": "ANY"},
        "tsaUrls": [service[0] | {"url": f"{url}/api/v1/timestamp"}],
        "tsaConfig": {"selector": "ANY"},
    }
    (folder / "trusted_root.json").write_text(json.dumps(root, indent=2))
    (folder / "signing_config.json").write_text(json.dumps(config, indent=2))
    PUBLISHED.update(
        tuf.repository({"trusted_root.json": canonical(root), "signing_config.v0.2.json": canonical(config)})
    )
    (folder / "tuf_root.json").write_bytes(PUBLISHED["/1.root.json"])


if __name__ == "__main__":
    server = HTTPServer(("127.0.0.1", 0), Handler)
    address = f"http://127.0.0.1:{server.server_port}"
    describe(Path(sys.argv[1]), address)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(address, flush=True)
    sys.stdin.read()
