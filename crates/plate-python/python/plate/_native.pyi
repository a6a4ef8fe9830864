from collections.abc import Sequence
from os import PathLike
from typing import Any, Literal, Protocol, Self, final

from typing_extensions import Buffer

from . import Record, Vehicle

__all__ = ["PictureError", "Reader", "Tracker", "__version__"]
__version__: str

# NumPy's own stubs call an array a Buffer only from Python 3.12.
class _Array(Protocol):
    @property
    def __array_interface__(self) -> dict[str, Any]: ...

class PictureError(ValueError): ...

@final
class Reader:
    def __new__(
        cls,
        model: str | PathLike[str] | bytes | None = None,
        threshold: float = ...,
        *,
        home: str | Sequence[str] | None = None,
        region: str | Sequence[float] | Sequence[Sequence[float]] | None = None,
        min_width: float | None = None,
        rotate: int | None = None,
    ) -> Self: ...
    @property
    def threshold(self) -> float: ...
    def read(
        self,
        picture: str | PathLike[str] | Buffer | _Array,
        order: Literal["rgb", "bgr"] | None = None,
    ) -> Record: ...

@final
class Tracker:
    def __new__(
        cls,
        reader: Reader | None = None,
        *,
        patience: float = ...,
        eager: bool = False,
        refused: bool = False,
    ) -> Self: ...
    def update(
        self, frame: Buffer | _Array, time: float, order: Literal["rgb", "bgr"] | None = None
    ) -> list[Vehicle]: ...
    def wait(self, time: float) -> list[Vehicle]: ...
    def finish(self) -> list[Vehicle]: ...
