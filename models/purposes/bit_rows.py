"""T on RAM bits, in a quarter of the memory that a sparse matrix takes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..arrays import RAM_BYTES, ranges
from ..features.maps import RamBits, chunks


@dataclass(frozen=True)
class BitRows:
    """Each row is kept as the bytes that changed. Indexing gives rows as a sparse matrix."""

    changes: np.ndarray  # [n, 3]: the address, and the byte before and after
    starts: np.ndarray  # where each row's changes begin, and where the last one's end

    @staticmethod
    def of(states: np.ndarray, sources: np.ndarray, addresses: np.ndarray | None = None) -> BitRows:
        """The rows of the steps from the `sources`. With `addresses`, the columns of all other bytes are zero."""
        wanted = True if addresses is None else np.isin(np.arange(RAM_BYTES), addresses)

        def parts() -> Iterator[tuple[slice, np.ndarray, np.ndarray, np.ndarray]]:
            for part in chunks(len(sources)):
                before, after = states[sources[part]], states[sources[part] + 1]
                yield part, before, after, (before != after) & wanted

        # Counted first, so that nothing is held twice.
        starts = np.zeros(len(sources) + 1, np.int64)
        for part, *_, changed in parts():
            starts[1:][part] = starts[part.start] + changed.sum(axis=1).cumsum()
        changes = np.empty((starts[-1], 3), np.uint8)
        for part, before, after, changed in parts():
            span = slice(starts[part.start], starts[1:][part][-1])
            changes[span] = np.column_stack([changed.nonzero()[1], before[changed], after[changed]])
        return BitRows(changes, starts)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.starts) - 1, 8 * RAM_BYTES

    def changing_columns(self) -> np.ndarray:
        flipped = np.zeros(RAM_BYTES, np.uint8)
        np.bitwise_or.at(flipped, self.changes[:, 0], self.changes[:, 1] ^ self.changes[:, 2])
        return RamBits()(flipped[None])[0] > 0

    def dense(self, rows: slice) -> np.ndarray:
        firsts, ends = self.starts[:-1][rows], self.starts[1:][rows]
        address, old, new = self.changes[firsts[0] : ends[-1]].T
        before, after = np.zeros((2, len(firsts), RAM_BYTES), np.uint8)
        row = np.repeat(np.arange(len(firsts)), ends - firsts)
        before[row, address], after[row, address] = old, new
        return RamBits()(after) - RamBits()(before)

    def __getitem__(self, rows: slice | np.ndarray) -> sparse.csr_array:
        firsts, ends = self.starts[:-1][rows], self.starts[1:][rows]
        blocks = [self._block(firsts[part], ends[part] - firsts[part]) for part in chunks(len(firsts))]
        return sparse.csr_array(sparse.vstack(blocks, format="csr"))

    def _block(self, firsts: np.ndarray, lengths: np.ndarray) -> sparse.csr_array:
        address, old, new = self.changes[ranges(firsts, lengths)].T
        bits = (RamBits()(new[:, None]) - RamBits()(old[:, None])).ravel()
        entries = np.flatnonzero(bits)
        columns = 8 * address[entries // 8].astype(np.int32) + entries % 8
        pointers = np.searchsorted(entries, 8 * np.append(0, lengths.cumsum()))
        indices = columns.astype(np.int32), pointers.astype(np.int32)
        return sparse.csr_array((bits[entries], *indices), (len(firsts), self.shape[1]))


Rows = sparse.csr_array | BitRows
