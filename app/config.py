"""Where things are, from the OSCE_ environment variables."""

from pathlib import Path

import platformdirs
from pydantic import field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict


class Config(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="OSCE_", env_ignore_empty=True, validate_default=True)

    data_dir: Path = platformdirs.user_data_path("osce-board")
    cache_dir: Path = platformdirs.user_cache_path("osce-board")
    database_url: str | None = None
    broker_url: str | None = None

    @field_validator("data_dir", "cache_dir")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().resolve()

    def private_data_dir(self) -> Path:
        self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.data_dir
