"""Where things are, from the OSCE_ environment variables."""

from datetime import timedelta
from ipaddress import ip_address
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

import platformdirs
from pydantic import Field, SecretStr, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

SIGN_ON_CALLBACK = "/sign-on/callback"


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def is_private_channel(url: str) -> bool:
    """Whether what is sent to this address is safe from being overheard."""
    parts = urlsplit(url)
    return bool(parts.hostname) if parts.scheme == "https" else parts.scheme == "http" and is_loopback(parts.hostname)


class Config(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="OSCE_", env_ignore_empty=True, validate_default=True, hide_input_in_errors=True
    )

    data_dir: Path = platformdirs.user_data_path("osce-board")
    cache_dir: Path = platformdirs.user_cache_path("osce-board")
    database_url: str | None = None
    broker_url: str | None = Field(default=None, pattern=r"^redis(s|\+socket)?://")
    public_url: str | None = Field(default=None, pattern=r"^https?://[^/\s]+/?$")
    trusted_proxies: str = "127.0.0.1,::1"
    oidc_issuer: str | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    passwords: bool = True
    smtp_url: str | None = Field(default=None, pattern=r"^smtps?://", repr=False)
    mail_from: str | None = None
    retention_years: int = Field(default=6, ge=0, le=100)
    documents_at_once: int = Field(default=2, ge=1, le=16)
    lost_after_seconds: float = Field(default=30, ge=3)
    log_level: Literal["INFO", "WARNING", "ERROR"] | None = None

    @field_validator("data_dir", "cache_dir")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().resolve()

    @field_validator("oidc_issuer")
    @classmethod
    def _safe_issuer(cls, issuer: str | None) -> str | None:
        if issuer and not is_private_channel(issuer):
            raise ValueError("it must start with https://, unless the provider is on this machine's loopback")
        return issuer and issuer.strip().removesuffix("/.well-known/openid-configuration")

    @field_validator("oidc_client_id", "oidc_client_secret")
    @classmethod
    def _with_issuer(cls, value: object, info: ValidationInfo) -> object:
        if info.data.get("oidc_issuer") and not value:
            raise ValueError("it is needed with OSCE_OIDC_ISSUER")
        return value

    @field_validator("passwords")
    @classmethod
    def _some_way_in(cls, passwords: bool, info: ValidationInfo) -> bool:
        if not passwords and not info.data.get("oidc_issuer"):
            raise ValueError("without passwords, nobody could sign in until OSCE_OIDC_ISSUER is set")
        return passwords

    @property
    def lost_after(self) -> timedelta:
        return timedelta(seconds=self.lost_after_seconds)

    def address(self, otherwise: str) -> str:
        """What links that are handed to people start with."""
        return (self.public_url or otherwise).rstrip("/")

    def private_data_dir(self) -> Path:
        self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.data_dir
