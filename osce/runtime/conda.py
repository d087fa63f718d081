"""Programs that pip cannot install, fetched from conda-forge into the cache on first use."""

import asyncio
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock


class InstallError(Exception):
    pass


@dataclass(frozen=True)
class Package:
    title: str
    spec: str
    folder: str

    def prefix(self, cache: Path) -> Path:
        return cache / self.folder

    def is_installed(self, cache: Path) -> bool:
        return (self.prefix(cache) / ".complete").exists()

    def install(self, cache: Path, announce: Callable[[str], None]) -> Path:
        """Its prefix. An install that was interrupted starts afresh, since a prefix cannot be moved into place."""
        prefix = self.prefix(cache)
        if self.is_installed(cache):
            return prefix
        announce(f"Installing {self.title} (first use only)")
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / f"{self.folder}.lock"):
            if not self.is_installed(cache):
                shutil.rmtree(prefix, ignore_errors=True)
                self._download(cache)
                (prefix / ".complete").touch()
        return prefix

    def _download(self, cache: Path) -> None:
        import rattler  # noqa: PLC0415 - slow to load, and needed once in an installation's life

        downloads = cache / f"{self.folder}.downloads"

        async def solve_and_install() -> None:
            records = await rattler.solve(
                ["conda-forge"],
                [self.spec],
                gateway=rattler.Gateway(cache_dir=downloads / "index"),
                virtual_packages=rattler.VirtualPackage.detect(),
            )
            await rattler.install(records, self.prefix(cache), cache_dir=downloads / "packages")

        try:
            asyncio.run(solve_and_install())
        except Exception as error:
            advice = "Check the internet connection and the free disk space, then try again."
            raise InstallError(f"{self.title} could not be installed from conda-forge. {advice} ({error})") from error
        shutil.rmtree(downloads, ignore_errors=True)
