"""What the gRPC server and the web page share: their addresses and certificate."""

import ipaddress
import ssl
from pathlib import Path

from lookalike.errors import InvalidInputError


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def tls_files(path: Path) -> tuple[Path, Path]:
    """The key and the chain: one PEM file, or a folder laid out as a Kubernetes TLS secret."""
    key, chain = (path / "tls.key", path / "tls.crt") if path.is_dir() else (path, path)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(chain, key, password=b"")
    except OSError as error:  # gRPC would only fail to bind.
        raise InvalidInputError(
            f"{path} holds no matching PEM key and certificate ({error})."
        ) from error
    return key, chain
