"""The application: the page, the API, and what supervisors read."""

from importlib.metadata import version
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, PlainTextResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest

from roadear.errors import RoadearError
from roadear.monitoring.console import models
from roadear.monitoring.console.access import Access
from roadear.monitoring.console.api import event_routes, site_routes
from roadear.monitoring.console.live import Live
from roadear.monitoring.console.status import SiteMetrics, site_status
from roadear.monitoring.site import Site
from roadear.monitoring.store import StoreError

_STATIC = Path(__file__).with_name("static")
_WEB = Path(__file__).parents[2] / "web"


def create_app(site: Site, live: Live, access: Access) -> FastAPI:
    """It checks no request itself: `Guard` stands before it."""
    app = FastAPI(
        title="roadear",
        version=version("roadear"),
        docs_url=None,  # FastAPI's pages load their scripts from outside.
        redoc_url=None,
        responses={"4XX": {"model": models.Problem}},
        exception_handlers={RoadearError: _refused, RequestValidationError: _invalid},
    )
    documented_token = [Depends(HTTPBearer(auto_error=False))]
    for routes in (event_routes(site, live), site_routes(site, access.token is not None)):
        app.include_router(routes, prefix="/api", dependencies=documented_token)
    app.include_router(_session_routes(access), prefix="/api")
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.mount("/web", StaticFiles(directory=_WEB))

    registry = CollectorRegistry()
    registry.register(SiteMetrics(site))
    ProcessCollector(registry=registry)

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    @app.head("/healthz", include_in_schema=False)
    @app.get("/healthz", responses={503: {"model": models.Checkup}})
    def health(response: Response) -> models.Checkup:
        """503 when this host has a fault or hears no camera. It needs no token, so it gives no details."""
        condition = site_status(site).condition
        if condition == "failing":
            response.status_code = 503
        return models.Checkup(condition=condition)

    @app.get("/metrics", response_class=PlainTextResponse, dependencies=documented_token)
    def metrics() -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    return app


def _session_routes(access: Access) -> APIRouter:
    routes = APIRouter(tags=["session"])

    @routes.post("/session", status_code=204)
    async def sign_in(given: models.SignIn, request: Request, response: Response) -> None:
        """Sets a cookie that stands for the token."""
        if not access.is_token(given.token):
            raise HTTPException(401, "that is not the token", {"WWW-Authenticate": "Bearer"})
        access.sign_in(request, response)

    @routes.delete("/session", status_code=204)
    async def sign_out(response: Response) -> None:
        access.sign_out(response)

    return routes


async def _refused(request: Request, error: RoadearError) -> Response:
    return _problem(503 if isinstance(error, StoreError) else 422, str(error))


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    """FastAPI's own answer repeats the input, which may be a token, or a NaN that JSON cannot hold."""
    fault = error.errors()[0]
    return _problem(422, f"{'.'.join(map(str, fault['loc'][:2]))}: {fault['msg']}")


def _problem(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status)
