"""Unguessable tokens for links, and their check."""

import hmac
import secrets
from base64 import urlsafe_b64encode

from fastapi import HTTPException


def new_token() -> str:
    """128 random bits that are safe in a URL."""
    return secrets.token_urlsafe(16)


def derived_token(secret: str, purpose: str) -> str:
    """A token that every process that knows `secret` agrees on. It tells nothing about another."""
    digest = hmac.digest(secret.encode(), purpose.encode(), "sha256")
    return urlsafe_b64encode(digest[:18]).decode()


def check_token(given: str, expected: str) -> None:
    """Refuse the request with 403 unless the tokens match. Takes the same time either way."""
    if not secrets.compare_digest(given.encode(), expected.encode()):
        raise HTTPException(403, "this link is not valid; ask for the current one")
