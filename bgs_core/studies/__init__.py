"""The two papers, reproduced. `bgs reproduce` and lessons 09 to 11 run this code."""

from . import claims, highway, highway_claims, noise, noise_scenes, robust, seeds
from .reproduction import reproduce
