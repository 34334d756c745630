"""Fetching a file once, checked against its checksum."""

from pathlib import Path

from gamelearn._utils.typing import FilePath

_TIMEOUT_SECONDS = 60


def download(url: str, sha256: str, name: str, data_home: FilePath | None, progress: bool) -> Path:
    """Return the cached file. A download that breaks or fails its checksum leaves nothing."""
    import pooch

    folder = pooch.os_cache("gamelearn") if data_home is None else data_home
    downloader = pooch.HTTPDownloader(progressbar=progress, timeout=_TIMEOUT_SECONDS)
    try:
        return Path(pooch.retrieve(url, f"sha256:{sha256}", name, folder, downloader=downloader))
    except (OSError, ValueError) as error:
        raise OSError(f"Could not fetch {url}: {error}") from error
