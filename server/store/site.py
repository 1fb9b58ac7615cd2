"""The site's few named values, such as its address and its admin token."""

from sqlalchemy import Connection, delete, insert, select

from server.store.tables import site


def get(connection: Connection, name: str) -> str | None:
    value: str | None = connection.scalar(select(site.c.value).filter_by(name=name))
    return value


def put(connection: Connection, name: str, value: str) -> None:
    remove(connection, name)
    connection.execute(insert(site), {"name": name, "value": value})


def remove(connection: Connection, name: str) -> None:
    connection.execute(delete(site).filter_by(name=name))
