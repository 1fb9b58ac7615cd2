"""The authorization code flow, with Authlib. A server keeps nothing between its two halves."""

import asyncio
import hashlib
import logging
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth, StarletteOAuth2App
from joserfc.errors import JoseError

from scoring.refusal import Refusal
from server.people.campus_accounts import Account
from server.settings import Settings

log = logging.getLogger("labboard")
PATIENCE_SECONDS = 10
MAX_AT_ONCE = 50  # Anyone can begin a sign-in, and each opens a connection to the provider.
KEYS_WORK = "Personal keys still work, here and for uploads."


@dataclass(frozen=True)
class Attempt:
    """One sign-in. All its values follow from a secret that only the browser's cookie holds."""

    secret: str = field(repr=False)
    redirect_uri: str

    @property
    def state(self) -> str:
        return self._derived("state")

    @property
    def nonce(self) -> str:
        return self._derived("nonce")

    @property
    def code_verifier(self) -> str:
        return self._derived("verifier")

    def _derived(self, purpose: str) -> str:
        return hashlib.sha256(f"{purpose} {self.secret}".encode()).hexdigest()


class Provider:
    def __init__(self, settings: Settings) -> None:
        assert settings.oidc_issuer and settings.oidc_client_secret
        self._discovery = f"{settings.oidc_issuer.rstrip('/')}/.well-known/openid-configuration"
        self._client_id = settings.oidc_client_id
        self._client_secret = settings.oidc_client_secret.get_secret_value()
        self._tls = httpx2.create_ssl_context()  # Made for each request, it would stall the loop.
        self._turns = asyncio.Semaphore(MAX_AT_ONCE)

    async def address_for(self, attempt: Attempt) -> str:
        """Where the browser signs in."""
        async with self._client() as client:
            made = await client.create_authorization_url(
                attempt.redirect_uri,
                state=attempt.state,
                nonce=attempt.nonce,
                code_verifier=attempt.code_verifier,
            )
            return str(made["url"])

    async def account(self, attempt: Attempt, code: str) -> Account:
        """Whom the provider vouches for."""
        async with self._client() as client:
            token = await client.fetch_access_token(
                attempt.redirect_uri, code=code, code_verifier=attempt.code_verifier
            )
            claims = await client.parse_id_token(token, attempt.nonce)
            if not claims or not claims["sub"]:
                raise ValueError("No ID token came, or it names nobody.")
            email = _verified_email(claims)
            if email is None and "userinfo_endpoint" in client.server_metadata:
                token["userinfo"] = claims  # Authlib then checks that both have the same subject.
                email = _verified_email(await client.userinfo(token=token))
            return Account(claims["iss"], str(claims["sub"]), email)

    @asynccontextmanager
    async def _client(self) -> AsyncIterator[StarletteOAuth2App]:
        """It repeats discovery, so that no browser is sent to a provider that is down."""
        try:
            async with asyncio.timeout(PATIENCE_SECONDS), self._turns:
                yield await self._discover()
        except (httpx2.HTTPError, TimeoutError) as error:
            log.error("The OpenID provider cannot be reached: %r", error)
            down = "The campus sign-in is not answering just now. Try again in a few minutes."
            raise Refusal("unavailable", f"{down} {KEYS_WORK}") from None
        except (AuthlibBaseError, JoseError, ValueError, LookupError, RuntimeError) as error:
            log.error("The OpenID provider's answer was not accepted: %.300r", error)
            failed = "The campus sign-in failed. Try again, and if it fails again tell your"
            raise Refusal("not_allowed", f"{failed} instructor. {KEYS_WORK}") from None

    async def _discover(self) -> StarletteOAuth2App:
        client: StarletteOAuth2App = OAuth().register(
            "campus",
            client_id=self._client_id,
            client_secret=self._client_secret,
            server_metadata_url=self._discovery,
            client_kwargs={
                "scope": "openid email",
                "code_challenge_method": "S256",
                "verify": self._tls,
                "timeout": PATIENCE_SECONDS,
            },
        )
        metadata = await client.load_server_metadata()
        methods = metadata.get("token_endpoint_auth_methods_supported")
        if methods and "client_secret_basic" not in methods:
            client.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"
        return client


def _verified_email(claims: Mapping[str, Any]) -> str | None:
    email = claims.get("email")
    verified = claims.get("email_verified")
    # Some providers send the flag as text.
    return email if isinstance(email, str) and (verified is True or verified == "true") else None
