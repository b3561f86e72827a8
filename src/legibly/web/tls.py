"""A self-signed certificate, since phones open their camera only on HTTPS."""

import tempfile
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from legibly.files import cache_folder


def certificate_file(address: str) -> Path:
    """A PEM file with a key and a certificate for this IP address, readable by this user only.

    It is kept for the calendar year, so that a phone has to accept it only once.
    """
    now = datetime.now(UTC)
    folder = cache_folder("certificates")
    path = folder / f"{address.replace(':', '-')}-{now.year}.pem"
    if not path.exists():
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as private:  # Of mode 0600.
            private.write(_key_and_certificate(address, now))
        Path(private.name).replace(path)
    return path


def _key_and_certificate(address: str, now: datetime) -> bytes:
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "legibly")])
    hosts = [x509.IPAddress(ip_address(address)), x509.DNSName("localhost")]
    # iOS insists on the alternative names, the key usage and a life of at most 398 days.
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + timedelta(days=396))
        .add_extension(x509.SubjectAlternativeName(hosts), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return secret + certificate.public_bytes(pem)
