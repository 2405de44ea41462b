"""Fit a picture into the network's input, and bring boxes back out."""

from dataclasses import dataclass

import cv2
import numpy as np

from .boxes import clip

GREY = (114, 114, 114)


def resize(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    """Bilinear and without antialiasing, as in YOLOv5."""
    if pixels.shape[:2] == (height, width):
        return pixels
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR)


def fitted_size(width: int, height: int, limit_hw: tuple[int, int]) -> tuple[int, int]:
    """The largest width and height of the same proportions that are within the limit."""
    ratio = min(limit_hw[0] / height, limit_hw[1] / width)
    return max(round(width * ratio), 1), max(round(height * ratio), 1)


@dataclass(frozen=True)
class Letterbox:
    """A photo of `width` x `height`, scaled to `inner_width` x `inner_height` and centred on a grey margin."""

    width: int
    height: int
    inner_width: int
    inner_height: int
    margin_x: int  # both sides together
    margin_y: int

    @classmethod
    def fit(cls, width: int, height: int, limit_hw: tuple[int, int], stride: int) -> Letterbox:
        """Padded only as far as the next multiple of the stride."""
        inner_width, inner_height = fitted_size(width, height, limit_hw)
        return cls(width, height, inner_width, inner_height, -inner_width % stride, -inner_height % stride)

    @property
    def shape(self) -> tuple[int, int]:
        return self.inner_height + self.margin_y, self.inner_width + self.margin_x

    def apply(self, pixels: np.ndarray) -> np.ndarray:
        """The network's input, from the photo decoded at any scale."""
        left, top = self.margin_x // 2, self.margin_y // 2
        inner = resize(pixels, self.inner_width, self.inner_height)
        return cv2.copyMakeBorder(
            inner, top, self.margin_y - top, left, self.margin_x - left, cv2.BORDER_CONSTANT, value=GREY
        )

    def to_network(self, boxes: np.ndarray) -> np.ndarray:
        return boxes * self._scale + self._shift

    def to_photo(self, boxes: np.ndarray) -> np.ndarray:
        return clip((boxes - self._shift) / self._scale, self.width, self.height)

    @property
    def _scale(self) -> np.ndarray:
        return np.tile([self.inner_width / self.width, self.inner_height / self.height], 2)

    @property
    def _shift(self) -> np.ndarray:
        return np.tile([self.margin_x // 2, self.margin_y // 2], 2)
