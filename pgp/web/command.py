"""`pgpnet serve`."""

import ipaddress
import logging
import secrets
import socket

import ifaddr
import segno
import uvicorn

from pgp.errors import UserError

from .app import build_app
from .desk import Desk
from .options import ServeOptions

log = logging.getLogger(__name__)


def run(options: ServeOptions) -> None:
    addresses, token = (lan_addresses(), secrets.token_urlsafe(24)) if options.lan else (["127.0.0.1"], None)
    app = build_app(Desk(options.gallery, options.weights), token)
    try:
        listener = socket.create_server(("0.0.0.0" if options.lan else "127.0.0.1", options.port))
    except OSError as error:
        raise UserError(f"Port {options.port} cannot be used: {error.strerror}. Give another to --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms for its last packet
    announce(addresses, listener.getsockname()[1], token)
    # An access log would hold the token and drugs' names.
    uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False, proxy_headers=False)).run([listener])


def announce(addresses: list[str], port: int, token: str | None) -> None:
    links = [f"http://{address}:{port}/" + (f"?token={token}" if token else "") for address in addresses]
    if token:
        segno.make(links[0]).terminal(compact=True)
        log.info("Scan this with a phone on the same network. Anyone who has the link can see and change the drugs.")
    log.info(f"Open {' or '.join(links)}  (Ctrl-C stops it)")


def lan_addresses() -> list[str]:
    """Home networks first: 172.x is more often a container's."""
    own = (ip.ip for adapter in ifaddr.get_adapters() for ip in adapter.ips if isinstance(ip.ip, str))
    usable = [ip for ip in map(ipaddress.IPv4Address, own) if not (ip.is_loopback or ip.is_link_local)]
    if not usable:
        raise UserError("This computer is on no network. Join the phone's Wi-Fi, or leave out --lan.")
    return sorted(map(str, usable), key=lambda ip: (not ip.startswith("192.168."), not ip.startswith("10.")))
