"""The Flask application, its access control and the HTTP server."""

import hmac
import logging
import secrets
from collections.abc import Callable
from pathlib import Path
from threading import Thread

from flask import Flask, Response, abort, request
from waitress import create_server
from werkzeug.exceptions import HTTPException

from courtscribe.case.day import StaleEditError
from courtscribe.errors import CourtscribeError
from courtscribe.lm.lexicon import load_english_lexicon
from courtscribe.review.editing_api import create_editing_api
from courtscribe.review.labelling_api import create_labelling_api
from courtscribe.review.reading_api import create_read_api
from courtscribe.review.sealing_api import create_sealing_api
from courtscribe.review.session import ReviewSession
from courtscribe.review.suggestions_api import create_suggestions_api

_LOOPBACK = "127.0.0.1"
_MAX_REQUEST_BYTES = 2**24
_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    # The browser's cache would store testimony outside the case directory.
    "Cache-Control": "no-store",
}


def create_app(case_directory: Path | str, token: str) -> Flask:
    app, session = Flask(__name__, static_folder="page"), ReviewSession(case_directory)
    for create_api in (
        create_read_api,
        create_editing_api,
        create_sealing_api,
        create_labelling_api,
        create_suggestions_api,
    ):
        app.register_blueprint(create_api(session), url_prefix="/api")

    def is_valid_token(text: str | None) -> bool:
        return hmac.compare_digest((text or "").encode(), token.encode())

    def get_cookie_name() -> str:
        # A browser shares cookies among a host's ports, and two cases may be open.
        return f"courtscribe-{request.environ['SERVER_PORT']}"

    @app.before_request
    def authorise_request() -> None:
        host = f"{_LOOPBACK}:{request.environ['SERVER_PORT']}"
        if request.headers.get("Host") != host or request.origin not in (None, f"http://{host}"):
            abort(403, "The Host and Origin headers must match the URL of `courtscribe review`.")
        is_same_origin = request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        if not (
            is_valid_token(request.args.get("token"))
            or (is_same_origin and is_valid_token(request.cookies.get(get_cookie_name())))
        ):
            abort(403, "Open the URL that `courtscribe review` printed, with its token.")

    @app.after_request
    def add_security_headers(response: Response) -> Response:
        response.headers.update(_SECURITY_HEADERS)
        return response

    @app.get("/")
    def get_index_page() -> Response:
        response = app.send_static_file("index.html")
        response.set_cookie(get_cookie_name(), token, httponly=True, samesite="Strict")
        return response

    @app.errorhandler(Exception)
    def handle_error(error: Exception) -> tuple[dict[str, object], int]:
        if isinstance(error, HTTPException):
            return {"error": error.description}, error.code or 500
        if isinstance(error, CourtscribeError):
            return {"error": str(error)}, 409 if isinstance(error, StaleEditError) else 400
        if isinstance(error, OSError):
            return {"error": f"{error}. Check the case's permissions and free disk space."}, 507
        # Report only the exception type, since its message could quote testimony.
        app.logger.error("%s failed with %s", request.endpoint, type(error).__name__)
        return {"error": f"The request failed with {type(error).__name__}."}, 500

    return app


def serve(case_directory: Path | str, port: int, on_ready: Callable[[str], None]) -> None:
    """Serve until Ctrl-C, passing the URL to `on_ready`. A `port` of 0 selects a free port."""
    token = secrets.token_urlsafe(24)
    app = create_app(case_directory, token)
    logging.getLogger("waitress.queue").disabled = True
    try:
        # Beyond these sizes, waitress would spill a body into the system's temporary directory.
        server = create_server(
            app, host=_LOOPBACK, port=port, threads=6, max_request_body_size=_MAX_REQUEST_BYTES,
            inbuf_overflow=2 * _MAX_REQUEST_BYTES, outbuf_overflow=2**31,
        )  # fmt: skip
    except OSError as error:
        raise CourtscribeError(
            f"Port {port} cannot be used ({error.strerror}). Choose another with --port."
        ) from error
    # Preload the English lexicon, which error candidates need, while the browser starts.
    Thread(target=load_english_lexicon, daemon=True).start()
    on_ready(f"http://{_LOOPBACK}:{server.effective_port}/?token={token}")
    server.run()
