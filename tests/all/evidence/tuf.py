"""A TUF repository with one key for every role, as the specification lays it out with consistent snapshots."""

import json
from hashlib import sha256
from typing import Any

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

ROLES = ["root", "timestamp", "snapshot", "targets"]


def canonical(value: dict[str, Any]) -> bytes:
    """TUF's canonical JSON leaves line breaks in strings as they are."""
    return json.dumps(value, sort_keys=True, separators=(",", ":")).replace("\\n", "\n").encode()


def described(data: bytes) -> dict[str, Any]:
    return {"length": len(data), "hashes": {"sha256": sha256(data).hexdigest()}}


def repository(targets: dict[str, bytes]) -> dict[str, bytes]:
    """Each file, by its path on the server."""
    secret = ec.generate_private_key(ec.SECP256R1())
    pem = secret.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()
    key = {"keytype": "ecdsa", "scheme": "ecdsa-sha2-nistp256", "keyval": {"public": pem}}
    key_id = sha256(canonical(key)).hexdigest()

    def signed(role: str, **fields: Any) -> bytes:
        body = {"_type": role, "spec_version": "1.0", "version": 1, "expires": "2999-01-01T00:00:00Z", **fields}
        signature = secret.sign(canonical(body), ec.ECDSA(SHA256())).hex()
        return json.dumps({"signed": body, "signatures": [{"keyid": key_id, "sig": signature}]}).encode()

    roles = {role: {"keyids": [key_id], "threshold": 1} for role in ROLES}
    return {
        "/1.root.json": signed("root", consistent_snapshot=True, keys={key_id: key}, roles=roles),
        "/1.targets.json": signed("targets", targets={name: described(data) for name, data in targets.items()}),
        "/1.snapshot.json": signed("snapshot", meta={"targets.json": {"version": 1}}),
        "/timestamp.json": signed("timestamp", meta={"snapshot.json": {"version": 1}}),
    } | {f"/targets/{sha256(data).hexdigest()}.{name}": data for name, data in targets.items()}
