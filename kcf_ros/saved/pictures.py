"""Pictures in files, as phones and editors save them, as uint8 BGR or gray arrays."""

from __future__ import annotations

import io

import numpy as np
from PIL import Image, ImageOps

from ..imaging.levels import Levels

_FORMATS = "JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF", "PPM"
# After a JPEG's own cheap shrinking.
_MOST_PIXELS = 64_000_000
_GRAY = 128, 128, 128, 255


def decode(content: bytes, longest: int, may_shrink: bool = True) -> np.ndarray:
    """Upright, and shrunk to this longer side at most. ValueError with the cause."""
    if content[4:8] == b"ftyp":
        raise ValueError("it is HEIC, AVIF or a video. Save the photo as JPEG or PNG")
    try:
        image = Image.open(io.BytesIO(content), formats=_FORMATS)
        if not may_shrink and max(image.size) > longest:
            raise ValueError(f"it is over the limit of {longest} px a side")
        image.draft(None, (longest, longest))
        if image.width * image.height > _MOST_PIXELS:
            raise ValueError(f"it is over the limit of {_MOST_PIXELS:,} pixels")
        plain = _opaque(_of_bytes(ImageOps.exif_transpose(image) or image))
    except Image.UnidentifiedImageError:
        raise ValueError(f"it is no saved target, nor a photo ({', '.join(_FORMATS)})") from None
    except Exception as error:  # Pillow's decoders raise errors of many types.
        raise ValueError(f"the picture cannot be read: {error}") from None
    plain.thumbnail((longest, longest))
    pixels = np.array(plain)
    return pixels if pixels.ndim == 2 else np.ascontiguousarray(pixels[:, :, ::-1])


def encode(pixels: np.ndarray) -> bytes:
    """As PNG."""
    file = io.BytesIO()
    is_gray = pixels.shape[2:] != (3,)
    image = Image.fromarray(pixels.reshape(pixels.shape[:2]) if is_gray else pixels[:, :, ::-1])
    image.save(file, "PNG", compress_level=1)
    return file.getvalue()


def _of_bytes(image: Image.Image) -> Image.Image:
    """More than 8 bits get the levels that a camera's would."""
    if not image.mode.startswith(("I", "F")):
        return image
    # Older Pillow holds a PNG's 16 bits in 32.
    values = np.asarray(image).astype(np.float32 if image.mode == "F" else np.uint16)
    return Image.fromarray(Levels().fit(values)(values))


def _opaque(image: Image.Image) -> Image.Image:
    """A cut-out is trimmed to what is left of it, and put on gray."""
    if image.mode in ("L", "RGB") and "transparency" not in image.info:
        return image
    image = image.convert("RGBA")
    if not (bounds := image.getchannel("A").getbbox()):
        raise ValueError("it is wholly transparent")
    image = image.crop(bounds)
    return Image.alpha_composite(Image.new("RGBA", image.size, _GRAY), image).convert("RGB")
