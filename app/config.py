"""Where things are, from the OSCE_ environment variables."""

from datetime import timedelta
from pathlib import Path
from typing import Literal

import platformdirs
from pydantic import Field, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict


class Config(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="OSCE_", env_ignore_empty=True, validate_default=True)

    data_dir: Path = platformdirs.user_data_path("osce-board")
    cache_dir: Path = platformdirs.user_cache_path("osce-board")
    database_url: str | None = None
    broker_url: str | None = Field(default=None, pattern=r"^redis(s|\+socket)?://")
    public_url: str | None = Field(default=None, pattern=r"^https?://[^/\s]+/?$")
    trusted_proxies: str = "127.0.0.1,::1"
    retention_years: int = Field(default=6, ge=0, le=100)
    documents_at_once: int = Field(default=2, ge=1, le=16)
    lost_after_seconds: float = Field(default=30, ge=3)
    log_level: Literal["INFO", "WARNING", "ERROR"] | None = None

    @field_validator("data_dir", "cache_dir")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().resolve()

    @property
    def lost_after(self) -> timedelta:
        return timedelta(seconds=self.lost_after_seconds)

    def address(self, otherwise: str) -> str:
        """What links that are handed to people start with."""
        return (self.public_url or otherwise).rstrip("/")

    def private_data_dir(self) -> Path:
        self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.data_dir
