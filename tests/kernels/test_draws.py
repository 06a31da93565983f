import numpy as np
import pytest

from tests.twin import philox


def words(variant, seed, purpose, number, n, limit=0):
    out = np.empty(n, dtype=np.uint32)
    variant.stream_words(seed, purpose, number, limit, out)
    return out


def test_the_twin_gives_the_published_answers_of_philox():
    assert philox([0, 0], [0] * 4) == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
    assert philox([2**32 - 1] * 2, [2**32 - 1] * 4) == [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]


@pytest.mark.parametrize(
    ("seed", "purpose", "number"), [(0, 0, 0), (2**64 - 1, 3, 2**32 - 1), (7 << 32 | 9, 1, 5)]
)
def test_a_stream_is_philox_at_its_address(variant, seed, purpose, number):
    key = [seed % 2**32, seed >> 32]
    expected = [word for block in range(40) for word in philox(key, [block, 0, number, purpose])]
    assert words(variant, seed, purpose, number, 160).tolist() == expected


def test_no_modulo_bias(variant):
    # At this limit, a plain remainder would favour the lowest third, and a plain product the multiples of 3.
    drawn = words(variant, 1, 0, 0, 90_000, limit=3 * 2**30)
    five_sd = 5 * np.sqrt(2 / 9 / len(drawn))
    assert abs((drawn < 2**30).mean() - 1 / 3) < five_sd
    assert abs((drawn % 3 == 0).mean() - 1 / 3) < five_sd


@pytest.mark.parametrize("replace", [True, False])
def test_counts_and_indices_are_the_same_draws_at_any_offset(variant, replace):
    members, sizes, draws = (
        np.array(a, dtype=np.int32) for a in ([4, 0, 2, 1, 3, 5, 6], [3, 0, 4], [2, 0, 4])
    )
    strata = variant.Strata(members, sizes, draws, 7, replace)
    indices, counts = np.empty((20, 6), np.int32), np.empty((15, 7), np.int32)
    strata.indices(3, 0, 0, indices)
    strata.counts(3, 0, 5, counts)
    assert counts.tolist() == [np.bincount(row, minlength=7).tolist() for row in indices[5:]]
    assert set(indices[:, :2].ravel()) == {4, 0, 2}
    assert (counts.max() > 1) == replace


def test_every_ordered_choice_without_replacement_is_equally_likely(variant):
    strata = variant.Strata(np.arange(4, dtype=np.int32), np.int32([4]), np.int32([2]), 4, False)
    indices = np.empty((24_000, 2), np.int32)
    strata.indices(0, 0, 0, indices)
    _, counts = np.unique(indices, axis=0, return_counts=True)
    assert len(counts) == 12
    assert ((counts - 2000) ** 2 / 2000).sum() < 37.4  # the 99.99% point of chi-squared on 11 degrees


def test_draws_with_replacement_are_the_streams_whole_numbers_rejections_included(variant):
    # Of 2^32 words, 2^32 mod n are rejected: about 20 of these.
    n = 1_000_000
    indices = np.empty((1, 100_000), np.int32)
    variant.Strata(np.arange(n, dtype=np.int32), np.int32([n]), np.int32([100_000]), n, True).indices(
        1, 0, 0, indices
    )
    raw = words(variant, 1, 0, 0, 101_000).astype(np.uint64) * np.uint64(n)
    kept = raw % 2**32 >= 2**32 % n
    assert not kept[:100_000].all()
    np.testing.assert_array_equal(indices[0], (raw[kept] >> np.uint64(32))[:100_000])
