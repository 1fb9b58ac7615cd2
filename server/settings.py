"""The LABBOARD_* environment variables."""

import ipaddress
import re
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from scoring.refusal import Refusal

_ADDRESS = r"[\w.+'=-]+@[\w.-]+"
_SENDER = re.compile(rf'{_ADDRESS}|(?:"[^"]*" *|[^<>",;:@]*)<{_ADDRESS}>', re.ASCII)
# Each of these sets works only as a whole.
_TOGETHER = (("smtp_url", "mail_from"), ("oidc_issuer", "oidc_client_id", "oidc_client_secret"))


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LABBOARD_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Path("labboard-data")
    database_url: SecretStr | None = None
    admin_token: SecretStr | None = None
    base_url: str | None = None
    throttle: int = Field(default=600, ge=0)  # This lets in a hall of 500 behind one address.
    trusted_proxies: str = ""
    smtp_url: SecretStr | None = None
    mail_from: str | None = None
    oidc_issuer: str | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None

    @field_validator("base_url")
    @classmethod
    def _is_an_address(cls, url: str | None) -> str | None:
        parts = urlsplit(url or "")
        if url and (parts.scheme not in ("http", "https") or not parts.netloc or parts.query):
            raise ValueError("expected an address such as https://example.edu/labboard")
        return url and url.rstrip("/")

    @field_validator("trusted_proxies")
    @classmethod
    def _are_networks(cls, networks: str) -> str:
        for network in filter(None, networks.split(",")):
            ipaddress.ip_network(network.strip())
        return networks

    @field_validator("smtp_url")
    @classmethod
    def _is_a_mail_server(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not _is_url(url.get_secret_value(), "smtp", "smtps"):
            raise ValueError(
                "expected smtp://user:password@host:587 or smtps://host, with any special"
                " characters in the password percent-encoded"
            )
        return url

    @field_validator("mail_from")
    @classmethod
    def _is_a_sender(cls, sender: str | None) -> str | None:
        if sender and not (sender.isprintable() and _SENDER.fullmatch(sender)):
            raise ValueError("expected labs@example.edu or Stat 101 <labs@example.edu>")
        return sender

    @field_validator("oidc_issuer")
    @classmethod
    def _is_an_issuer(cls, url: str | None) -> str | None:
        is_local = url and _is_url(url, "http") and is_loopback(urlsplit(url).hostname)
        if url and not is_local and not _is_url(url, "https"):
            raise ValueError("expected an https address, such as https://login.example.edu")
        return url

    @property
    def prefix(self) -> str:
        """The sub-path that the site lives under, or nothing."""
        return urlsplit(self.base_url or "").path


def from_environment() -> Settings:
    try:
        settings = Settings()
    except ValidationError as error:
        problems = (f"LABBOARD_{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors())
        raise Refusal("bad_request", "\n".join(problems)) from None
    for names in _TOGETHER:
        if len({getattr(settings, name) is None for name in names}) > 1:
            listed = ", ".join(f"LABBOARD_{name.upper()}" for name in names)
            raise Refusal("bad_request", f"Set all of these or none: {listed}.")
    return settings


def is_loopback(host: str | None) -> bool:
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def _is_url(url: str, *schemes: str) -> bool:
    try:
        parts = urlsplit(url)
        has_a_server = bool(parts.hostname) and parts.port != 0
    except ValueError:  # Its text may quote a password.
        return False
    return parts.scheme in schemes and has_a_server and not parts.query and not parts.fragment
