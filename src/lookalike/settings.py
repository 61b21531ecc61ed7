"""Settings, from arguments, then `LOOKALIKE_*` variables, then the TOML file named by `config`."""

import tomllib
from pathlib import Path
from typing import Literal, Self

import platformdirs
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from lookalike.errors import InvalidInputError
from lookalike.limits import DEFAULT_PORT


class Settings(BaseSettings):
    """Each field is described in docs/settings.md."""

    model_config = SettingsConfigDict(env_prefix="LOOKALIKE_", env_ignore_empty=True, frozen=True)

    config: Path | None = None
    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("lookalike"))
    cache: Path = Field(default_factory=lambda: platformdirs.user_cache_path("lookalike"))
    collection: str = "default"

    runtime: Literal["auto", "openvino", "torch"] = "auto"
    precision: Literal["auto", "half", "full"] = "auto"
    cpus: int | None = Field(default=None, ge=1)
    ray: str | None = None
    reader: Path | None = None

    qdrant: str | None = Field(default=None, pattern=r"^https?://[^@]+$")
    qdrant_key: SecretStr | None = None
    qdrant_ca: Path | None = None
    qdrant_shards: int = Field(default=1, ge=1)
    qdrant_replicas: int = Field(default=1, ge=1)

    host: str = "127.0.0.1"
    port: int = Field(default=DEFAULT_PORT, ge=0, le=65535)
    web_port: int | None = Field(default=None, ge=0, le=65535)
    token: SecretStr | None = None
    allow_writes: bool = False
    tls: Path | None = None
    metrics_port: int | None = Field(default=None, ge=0, le=65535)
    log_calls: bool = False
    concurrency: int = Field(default=16, ge=1)
    queue: int = Field(default=128, ge=0)
    connection_seconds: int | None = Field(default=None, ge=1)

    @field_validator("home", "cache", "reader")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().absolute()

    @field_validator("qdrant")
    @classmethod
    def _without_last_slash(cls, url: str | None) -> str | None:
        return url and url.rstrip("/")

    @classmethod
    def load(cls, **arguments: object) -> Self:
        """Read every source. An argument of None counts as not given."""
        given = {name: value for name, value in arguments.items() if value is not None}
        try:
            settings = cls(**given)  # type: ignore[arg-type]
            if settings.config is None:
                return settings
            stored = tomllib.loads(settings.config.read_text("utf-8-sig"))
            return cls(**stored | settings.model_dump(exclude_unset=True))
        except ValidationError as error:
            raise InvalidInputError(f"Bad setting: {describe(error)}.") from error
        except (OSError, ValueError) as error:
            raise InvalidInputError(f"The settings file cannot be read: {error}") from error


def describe(error: ValidationError) -> str:
    """Put pydantic's first complaint on one line."""
    first = error.errors()[0]
    name = ".".join(map(str, first["loc"]))
    return f"{name}: {first['msg']}" if name else first["msg"]
