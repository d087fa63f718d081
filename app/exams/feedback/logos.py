"""An uploaded logo, made fit to print on every sheet."""

import io
from base64 import b64encode

from PIL import Image, ImageOps

from osce.exam.problems import Problem, Refusal, require

MOST_BYTES = 2 * 2**20
MOST_PIXELS_A_SIDE = 4000
LIMITS = f"a PNG or JPEG of at most {MOST_BYTES // 2**20} MB, and at most {MOST_PIXELS_A_SIDE:,} pixels on each side"
_PRINTED = (800, 160)
"""About 300 dots to the inch in the space that it has."""


def prepared(content: bytes) -> bytes:
    """A small PNG of its pixels alone, so nothing else in the file is ever sent on. Raises a `Refusal`."""
    too_large = f"The logo is too large. It must be {LIMITS}."
    require((len(content) <= MOST_BYTES, too_large))
    try:
        with Image.open(io.BytesIO(content), formats=("PNG", "JPEG")) as image:
            require((max(image.size) <= MOST_PIXELS_A_SIDE, too_large))
            picture = _in_colour(ImageOps.exif_transpose(image))
    except Image.DecompressionBombError:
        raise Refusal([Problem(code="bad_request", message=too_large)]) from None
    except (OSError, SyntaxError, ValueError):
        message = f"The logo cannot be read as a picture. It must be {LIMITS}."
        raise Refusal([Problem(code="bad_request", message=message)]) from None
    picture.thumbnail(_PRINTED)
    picture.info.clear()
    picture.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def _in_colour(image: Image.Image) -> Image.Image:
    if image.mode == "I;16":
        # Converted as they are, all but the darkest of its 65,536 greys would be white.
        image = image.point(lambda grey: grey / 257)
    return image.convert("RGBA" if image.has_transparency_data else "RGB")


def as_address(logo: bytes | None) -> str:
    return f"data:image/png;base64,{b64encode(logo).decode()}" if logo else ""
