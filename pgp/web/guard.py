"""What a request must be before any of it is read: from the user's own page, and not too large."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MOST_BYTES = 50_000_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def refusal(status: int, reason: str) -> Response:
    return JSONResponse({"error": reason}, status)


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._answer(Request(scope)) if scope["type"] == "http" else None
        await (answer or self._app)(scope, receive, with_headers)

    def _answer(self, request: Request) -> Response | None:
        """None lets it through."""
        headers, host = request.headers, request.headers.get("host", "")
        opens_page = (request.method, request.scope["path"]) == ("GET", "/")
        if self._token:
            cookie = f"pgpnet-{host.rpartition(':')[2]}".encode().hex()  # cookies do not tell ports apart
            in_link, bearer = request.query_params.get("token"), headers.get("authorization", "")
            given = in_link or bearer.removeprefix("Bearer ") or request.cookies.get(cookie, "")
            if not secrets.compare_digest(given.encode(errors="replace"), self._token.encode()):
                return refusal(401, "This needs the link that `pgpnet serve --lan` printed. Scan its QR code again.")
            if in_link and opens_page:
                (redirect := RedirectResponse("/", 303)).set_cookie(cookie, self._token, httponly=True)
                return redirect
        elif host.partition(":")[0] not in ("127.0.0.1", "localhost"):  # another site's name can be pointed here
            return refusal(403, "Open this page as 127.0.0.1 or localhost. For other devices: pgpnet serve --lan")
        is_foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if (is_foreign or headers.get("origin", f"http://{host}") != f"http://{host}") and not opens_page:
            return refusal(403, "Other web sites cannot use this.")
        if "transfer-encoding" in headers:
            return refusal(411, "Send the upload with a Content-Length.")
        if int(headers.get("content-length", 0)) > MOST_BYTES:
            return refusal(413, f"That is over the limit of {MOST_BYTES // 10**6} MB. Send a smaller photo.")
        return None
