"""The console."""

from fastapi import APIRouter

router = APIRouter()
