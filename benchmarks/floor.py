"""The floor: a bare FastAPI app that does the least that each job allows."""

import os
from functools import cache
from pathlib import Path

from fastapi import FastAPI, Request, Response

app = FastAPI()


@cache
def stored(name):
    return Path(name).read_bytes()


@cache
def journal():
    return os.open("journal", os.O_WRONLY | os.O_CREAT | os.O_APPEND)


@app.get("/read/{name}")
async def read(name: str):
    return Response(stored(name))


@app.api_route("/upload", methods=["POST", "PUT"])
async def upload(request: Request):
    os.write(journal(), await request.body())
    os.fdatasync(journal())
    return Response(b"{}", 201)
