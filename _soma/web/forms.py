"""Finds the model that a multipart form names, without keeping a second copy of its files."""

from collections.abc import Iterator

from werkzeug.sansio import multipart

from _soma.errors import SomaError

_SLICE_BYTES = 65536
_MOST_PARTS = 1000


def model_in_form(body: bytes, boundary: str) -> str | None:
    """The form's `model`, if any. Raises `invalid_request` if the form is broken, or names two."""
    values: list[bytearray] = []
    is_model = False
    try:
        for event in _events(body, boundary):
            if isinstance(event, multipart.Field | multipart.File):
                if is_model := event.name == "model":
                    values.append(bytearray())
            elif isinstance(event, multipart.Data) and is_model:
                values[-1] += event.data
        [model] = {value.decode() for value in values} or [None]
    except ValueError:
        raise SomaError("invalid_request", "The form is not valid, or has more than one `model`.") from None
    return model


def _events(body: bytes, boundary: str) -> Iterator[multipart.Event]:
    """Parses a form, within limits that keep one of nothing but headers or tiny parts from taking long."""
    decoder = multipart.MultipartDecoder(boundary.encode(), 4 * _SLICE_BYTES, max_parts=_MOST_PARTS)
    for start in range(0, len(body), _SLICE_BYTES):
        decoder.receive_data(body[start : start + _SLICE_BYTES])
        while (event := decoder.next_event()) is not multipart.NEED_DATA:
            yield event
    decoder.receive_data(None)
    while not isinstance(event := decoder.next_event(), multipart.Epilogue):
        yield event
