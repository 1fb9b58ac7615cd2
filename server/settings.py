"""The LABBOARD_* environment variables."""

import ipaddress
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from scoring.refusal import Refusal


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LABBOARD_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Path("labboard-data")
    database_url: SecretStr | None = None
    admin_token: SecretStr | None = None
    base_url: str | None = None
    throttle: int = Field(default=600, ge=0)  # This lets in a hall of 500 behind one address.
    trusted_proxies: str = ""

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

    @property
    def prefix(self) -> str:
        """The sub-path that the site lives under, or nothing."""
        return urlsplit(self.base_url or "").path


def from_environment() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problems = (f"LABBOARD_{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors())
        raise Refusal("bad_request", "\n".join(problems)) from None
