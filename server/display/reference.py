"""An OpenAPI description, flattened for the API's page."""

from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]
AUDIENCES = ("Everyone", "Groups", "Instructor")


@dataclass(frozen=True)
class Term:
    name: str
    kind: str
    description: str


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    description: str
    inputs: list[Term]
    reply: str  # the name of its shape, if it has one


def operations(spec: Json) -> dict[str, list[Operation]]:
    """By who may call them."""
    found: dict[str, list[Operation]] = {audience: [] for audience in AUDIENCES}
    for path, methods in spec["paths"].items():
        for method, operation in methods.items():
            text = " ".join(operation.get("description", operation["summary"]).split())
            found.setdefault(operation["tags"][0], []).append(
                Operation(method.upper(), path, text, _inputs(spec, operation), _reply(operation))
            )
    return found


def shapes(spec: Json) -> dict[str, list[Term]]:
    """The objects in replies. FastAPI also names each form, as Body_..."""
    schemas = spec["components"]["schemas"]
    return {name: _fields(spec, schemas[name]) for name in schemas if not name.startswith("Body_")}


def errors(spec: Json) -> dict[str, str]:
    """The codes of each status."""
    return {
        status: reply["description"]
        for methods in spec["paths"].values()
        for operation in methods.values()
        for status, reply in operation["responses"].items()
        if status >= "400"
    }


def _inputs(spec: Json, operation: Json) -> list[Term]:
    terms = [
        _term(one["name"], one["schema"], one.get("required", False), ", in the query")
        for one in operation.get("parameters", ())
        if one["in"] == "query"
    ]
    for body in operation.get("requestBody", {}).get("content", {}).values():
        terms += _fields(spec, body["schema"], mark_required=True)
    return terms


def _reply(operation: Json) -> str:
    replies = operation["responses"]
    content = (replies.get("201") or replies["200"]).get("content", {})
    schema = content.get("application/json", {}).get("schema")
    return _kind(schema) if schema else ""


def _fields(spec: Json, schema: Json, mark_required: bool = False) -> list[Term]:
    if "$ref" in schema:
        schema = spec["components"]["schemas"][_kind(schema)]
    required = schema.get("required", ()) if mark_required else ()
    return [_term(k, v, k in required) for k, v in schema.get("properties", {}).items()]


def _term(name: str, schema: Json, required: bool, where: str = "") -> Term:
    kind = _kind(schema) + where + ", required" * required
    return Term(name, kind, schema.get("description") or "")


def _kind(schema: Json) -> str:
    if "$ref" in schema:
        return str(schema["$ref"].rpartition("/")[2])
    if "anyOf" in schema or "enum" in schema:
        return " or ".join(schema.get("enum") or map(_kind, schema["anyOf"]))
    if "items" in schema:
        return f"list of {_kind(schema['items'])}"
    if schema.get("format") == "binary" or "contentMediaType" in schema:
        return "file"
    return str(schema.get("format") or schema.get("type", "anything"))
