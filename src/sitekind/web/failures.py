"""Why a site could not be fetched."""

import socket
import ssl
from typing import Literal

import aiohttp
from aiohttp.http import HttpProcessingError

Code = Literal[
    "bad_url",
    "private_address",
    "dns",
    "connection",
    "tls",
    "timeout",
    "proxy",
    "bad_response",
    "too_many_redirects",
    "robots",
    "robots_unreachable",
    "rate_limited",
    "http_error",
    "render",
]

PRIVATE = "sitekind refuses private addresses"
NETWORK_ERRORS = (aiohttp.ClientError, HttpProcessingError, OSError, ValueError)

_LASTING = ("bad_url", "private_address", "tls", "too_many_redirects", "robots")


class Failure(Exception):
    def __init__(self, code: Code, retryable: bool | None = None) -> None:
        self.code = code
        self.retryable = code not in _LASTING if retryable is None else retryable


def failure_of(error: Exception) -> Failure:
    """For one of `NETWORK_ERRORS`."""
    cause = getattr(error, "os_error", error)
    if isinstance(error, aiohttp.ClientProxyConnectionError | aiohttp.ClientHttpProxyError):
        return Failure("proxy")
    # The errors of a host's several addresses come as one, with their messages joined.
    if isinstance(cause, OSError) and PRIVATE in str(cause):
        return Failure("private_address")
    if isinstance(cause, socket.gaierror):
        return Failure("dns", cause.errno == socket.EAI_AGAIN)
    if isinstance(error, TimeoutError):
        return Failure("timeout")
    if isinstance(error, aiohttp.ClientSSLError | ssl.SSLError):
        return Failure("tls")
    if isinstance(error, aiohttp.ClientConnectionError | OSError):
        return Failure("connection")
    return Failure("bad_url" if isinstance(error, ValueError) else "bad_response")
