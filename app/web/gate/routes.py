"""Routes that declare the right they need, and the table in which the gate looks a request up."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from fastapi import APIRouter, FastAPI
from fastapi.routing import iter_route_contexts
from starlette.routing import compile_path

from app.web.gate.rights import Right

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


class Router:
    """Like FastAPI's router, except that each route must say which right it `needs`."""

    def __init__(self, **options: Any) -> None:
        self.plain = APIRouter(**options)

    def get(self, path: str, *, needs: Right, **options: Any) -> Decorator:
        return self._route("GET", path, needs, options)

    def post(self, path: str, *, needs: Right, saved: str = "", **options: Any) -> Decorator:
        """For a form, `saved` is what the next page says once the form has been accepted."""
        return self._route("POST", path, needs, options, saved)

    def put(self, path: str, *, needs: Right, **options: Any) -> Decorator:
        return self._route("PUT", path, needs, options)

    def delete(self, path: str, *, needs: Right, **options: Any) -> Decorator:
        return self._route("DELETE", path, needs, options)

    def _route(self, method: str, path: str, needs: Right, options: dict[str, Any], saved: str = "") -> Decorator:
        def declare(endpoint: Callable[..., Any]) -> Callable[..., Any]:
            self.plain.add_api_route(path, endpoint, methods=[method], **options)
            vars(self.plain.routes[-1]).update(needs=needs, saved=saved)
            return endpoint

        return declare


class Route(NamedTuple):
    template: str
    needs: Right
    exam_id: int | None


class RouteTable:
    """Every route's right, in the order in which FastAPI tries them. `others` are those that no `Router` made."""

    def __init__(self, app: FastAPI, others: dict[tuple[str, str], Right]) -> None:
        self.rights: dict[tuple[str, str], Right | None] = {**others}
        self.saved: dict[str, str] = {}
        for route in iter_route_contexts(app.routes):
            if saved := getattr(route.original_route, "saved", ""):
                self.saved[route.path or ""] = saved
            for method in route.methods or ():
                self.rights.setdefault((method, route.path or ""), getattr(route.original_route, "needs", None))
        self._patterns = {key: compile_path(key[1])[0] for key in self.rights}

    def find(self, method: str, path: str) -> Route | None:
        """None if there is no such route, if it declares no right, or if the exam's number is not in its plain form."""
        for (listed, template), pattern in self._patterns.items():
            if listed == method and (found := pattern.fullmatch(path)):
                needs, exam = self.rights[listed, template], found.groupdict().get("exam_id")
                is_plain = exam is None or re.fullmatch(r"[1-9][0-9]{0,8}", exam)
                return Route(template, needs, int(exam) if exam else None) if needs and is_plain else None
        return None

    def methods(self, path: str) -> list[str]:
        return [method for method in ("GET", "POST", "PUT", "DELETE") if self.find(method, path)]
