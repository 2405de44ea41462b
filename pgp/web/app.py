"""The routes. Their docstrings are the API's documentation, at /openapi.json."""

from pathlib import Path
from typing import Annotated, Any

from fastapi import FastAPI, File, Form, Request, UploadFile
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field, FiniteFloat, StringConstraints, TypeAdapter, ValidationError
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartParser

from pgp import __version__
from pgp.checking.dose import MOST_PILLS
from pgp.errors import UserError
from pgp.inference.results import CAUTION
from pgp.photos import Upload

from .desk import Desk
from .guard import MOST_BYTES, Guard, refusal

_MOST_PHOTOS = 20
_Box = tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
_BOXES: TypeAdapter[list[_Box]] = TypeAdapter(Annotated[list[_Box], Field(max_length=MOST_PILLS)])


class Dose(BaseModel):
    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
    counts: dict[str, FiniteFloat]


def build_app(desk: Desk, token: str | None = None) -> FastAPI:
    # FastAPI's own documentation pages load scripts from other hosts.
    app = FastAPI(title="pgpnet", version=__version__, description=CAUTION, docs_url=None, redoc_url=None)
    MultiPartParser.spool_max_size = MOST_BYTES  # so that a photo never reaches the disk
    app.add_middleware(Guard, token=token)
    for kind in (UserError, OSError, HTTPException, RequestValidationError, ValidationError):
        app.add_exception_handler(kind, _as_refusal)
    _add_photo_routes(app, desk)
    _add_drug_routes(app, desk)
    _add_dose_routes(app, desk)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return app


def _add_photo_routes(app: FastAPI, desk: Desk) -> None:
    @app.post("/api/count")
    def count(photo: UploadFile) -> JSONResponse:
        """Find the pills. The answer is a line of results.jsonl."""
        return JSONResponse(desk.count(_upload(photo)).to_dict())

    @app.post("/api/check")
    def check(photo: UploadFile, dose: Annotated[str, Form()], boxes: Annotated[str, Form()] = "") -> JSONResponse:
        """Check a photo against the saved dose of that name. `boxes`, in JSON, correct where the pills are."""
        return JSONResponse(desk.check(_upload(photo), dose, _BOXES.validate_json(boxes) if boxes else None).to_dict())

    @app.post("/api/preview")
    def preview(photo: UploadFile) -> Response:
        """The photo as a smaller, upright JPEG, for a browser that cannot show its format."""
        return Response(desk.preview(_upload(photo)), media_type="image/jpeg")


def _add_drug_routes(app: FastAPI, desk: Desk) -> None:
    @app.get("/api/drugs")
    def drugs() -> dict[str, Any]:
        """Their names, and whether more can be added."""
        return {"drugs": desk.drugs(), "can_enrol": bool(desk.gallery), "caution": CAUTION, "most_bytes": MOST_BYTES}

    @app.post("/api/drugs")
    def enrol(
        name: Annotated[str, Form()],
        photos: Annotated[list[UploadFile], File(max_length=_MOST_PHOTOS)],
        force: Annotated[bool, Form()] = False,
    ) -> dict[str, Any]:
        """Add photos of a drug. `failed` says why any was not stored; if none was, that is an error."""
        outcome = desk.enrol(name, list(map(_upload, photos)), force)
        if not outcome.stored:
            raise UserError(" ".join(outcome.failed))
        return vars(outcome) | {"stored": len(outcome.stored)}

    @app.delete("/api/drugs", status_code=204)
    def remove_drug(name: str) -> None:
        """Its photos are moved to the gallery's .removed folder."""
        desk.remove(name)

    @app.get("/api/picture")
    def picture(name: str, number: int = 0) -> Response:
        """An enrolled photo of a drug, counted from 0."""
        jpeg = desk.picture(name, number)
        return Response(jpeg, media_type="image/jpeg") if jpeg else refusal(404, f"There is no such photo of {name}.")


def _add_dose_routes(app: FastAPI, desk: Desk) -> None:
    @app.get("/api/doses")
    def doses() -> list[Dose]:
        """Every saved dose."""
        return [Dose(**vars(dose)) for dose in desk.doses.all()]

    @app.put("/api/doses")
    def save_dose(dose: Dose) -> Dose:
        """It replaces any dose of the same name."""
        return Dose(**vars(desk.save_dose(dose.name, dose.counts)))

    @app.delete("/api/doses", status_code=204)
    def remove_dose(name: str) -> None:
        """The drugs stay."""
        desk.doses.remove(name)


def _upload(file: UploadFile) -> Upload:
    return Upload(file.filename or "The photo", file.file.read())


async def _as_refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail)
    if isinstance(error, OSError):
        return refusal(507, f"The computer that serves this page could not save it: {error.strerror}.")
    if isinstance(error, RequestValidationError | ValidationError):
        fault = error.errors()[0]
        return refusal(422, f"{'.'.join(map(str, fault['loc'])) or 'boxes'}: {fault['msg']}.")
    return refusal(400, str(error).encode(errors="replace").decode())
