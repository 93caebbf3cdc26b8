"""A BGR picture as a camera driver would send it, written from the formats' definitions."""

from __future__ import annotations

import numpy as np
from sensor_msgs.msg import Image

# BT.601 in video range, from B, G and R.
_TO_YUV = np.array([[0.098, 0.504, 0.257], [0.439, -0.291, -0.148], [-0.071, -0.368, 0.439]])
_ALIASES = {
    "8uc1": "mono8",
    "16uc1": "mono16",
    "8uc3": "bgr8",
    "8uc4": "bgra8",
    "yuv422": "uyvy",
    "yuv422_yuy2": "yuyv",
}


def encode(picture: np.ndarray, encoding: str, padding: int = 0, big_endian: bool = False) -> Image:
    height, width = picture.shape[:2]
    planes = _planes(picture, _ALIASES.get(encoding.lower(), encoding.lower()))
    order = ">" if big_endian else "<"
    planes = [np.ascontiguousarray(p, p.dtype.newbyteorder(order)) for p in planes]
    rows = [plane.reshape(len(plane), -1).view(np.uint8) for plane in planes]
    length = rows[0].shape[1]
    message = Image(height=height, width=width, encoding=encoding, step=length + padding)
    message.is_bigendian = int(big_endian)
    for plane in rows:
        extra = padding * plane.shape[1] // length
        message.data.frombytes(np.pad(plane, ((0, 0), (0, extra))).tobytes())
    return message


def _planes(picture: np.ndarray, name: str) -> list[np.ndarray]:
    if name in ("uyvy", "yuyv") or name.startswith("nv"):
        return _yuv_planes(picture, name)
    gray = (picture @ np.array([0.25, 0.5, 0.25])).round().astype(np.uint8)
    if name == "32fc1":
        return [gray.astype(np.float32) / 255]
    if name.startswith("mono"):
        pixels = gray
    elif name.startswith("bayer"):
        pixels = np.empty_like(gray)
        for index, colour in enumerate(name[6:10]):
            sites = slice(index // 2, None, 2), slice(index % 2, None, 2)
            pixels[sites] = picture[sites][:, :, "bgr".index(colour)]
    else:
        with_alpha = np.dstack((picture, np.full_like(gray, 255)))
        pixels = with_alpha[:, :, ["bgra".index(colour) for colour in name.rstrip("168")]]
    # The low byte differs from the high one, so that the byte order matters.
    return [pixels.astype(np.uint16) * 256 + 128 if name.endswith("16") else pixels]


def _yuv_planes(picture: np.ndarray, name: str) -> list[np.ndarray]:
    yuv = (picture @ _TO_YUV.T + (16, 128, 128)).round().astype(np.uint8)
    y, u, v = yuv.transpose(2, 0, 1)
    if name == "yuyv":
        return [np.dstack((y[:, ::2], u[:, ::2], y[:, 1::2], v[:, ::2]))]
    if name == "uyvy":
        return [np.dstack((u[:, ::2], y[:, ::2], v[:, ::2], y[:, 1::2]))]
    chroma = np.dstack((v, u) if name == "nv21" else (u, v))
    return [y, chroma if name == "nv24" else chroma[::2, ::2]]
