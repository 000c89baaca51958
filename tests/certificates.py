"""Taking a certificate apart, forging one, and running the checker as plain Python."""

import io
import json
import zlib
from dataclasses import dataclass

import numpy as np

from solver.certificates import checker


@dataclass
class Certificate:
    claim: dict
    slots: list[list[int]]

    @classmethod
    def read(cls, path):
        with path.open("rb") as file:
            assert file.readline() == checker.FIRST_LINE
            claim = json.loads(file.readline())
            streams = [zlib.decompress(file.read(each["bytes"])) for each in claim["strategies"]]
        return cls(claim, [np.frombuffer(stream, "<u2").tolist() for stream in streams])

    def packed(self):
        """The header, with its ``bytes`` and ``moves`` made to fit, and what follows it."""
        streams = [zlib.compress(np.array(slots, "<u2").tobytes()) for slots in self.slots]
        strategies = [
            {**sizes, "bytes": len(streams[turn]), "moves": len(self.slots[turn])}
            for turn, sizes in enumerate(self.claim["strategies"])
        ]
        return {**self.claim, "strategies": strategies}, b"".join(streams)

    def write(self, path):
        path.write_bytes(file_of(*self.packed()))
        return path

    def proven(self, game):
        """The mover's score if the certificate passes with nothing trusted, or else None."""
        claim, body = self.packed()
        with np.errstate(over="ignore"):
            replay = checker.make_replay(game)
            passed = checker.check(game, claim, io.BytesIO(body), replay, game.initial)
        return claim["value"] if passed else None


def file_of(claim, body):
    return checker.FIRST_LINE + json.dumps(claim).encode() + b"\n" + body
