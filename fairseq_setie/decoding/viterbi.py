"""Decoding a CRF over BIO tags: 0 is O, 1 + 2k is B of label k, and 2 + 2k is I of label k.

`scores` is [S, W, tags], and `transitions` [from, to]. Both are very low where BIO forbids a tag, and an allowed
transition is within ±35. Sentence s has `lengths[s]` words, which is at least one.
"""

from collections.abc import Sequence

import numpy as np

Entity = tuple[int, int, int, float]
"""Its first word, its last word, the index of its label, and its probability."""


def best_paths(scores: np.ndarray, transitions: np.ndarray, lengths: Sequence[int]) -> np.ndarray:
    """[S, W] The likeliest tags, and O in the padding.

    Maxima are far cheaper without their indices, so those are found on the way back, for one tag each.
    """
    best = (scores - scores.max(2, keepdims=True)).transpose(1, 0, 2).copy()  # small sums stay precise
    sums = np.empty((len(transitions), *best.shape[1:]), best.dtype)  # [from, S, to]
    for word in range(1, len(best)):
        best[word] += np.add(best[word - 1].T[..., None], transitions[:, None], out=sums).max(0)
    is_word = np.arange(len(best) + 1)[:, None] < lengths
    paths, into = np.zeros(is_word.shape, np.int64), transitions.T.copy()
    for word in reversed(range(len(best))):
        paths[word] = (best[word] + into[paths[word + 1]] * is_word[word + 1, :, None]).argmax(1)
    return (paths * is_word)[:-1].T


def entities(scores: np.ndarray, transitions: np.ndarray, lengths: Sequence[int]) -> list[list[Entity]]:
    """The entities in each sentence's likeliest tags, with the probability of exactly that span and label."""
    paths = best_paths(scores, transitions, lengths)
    scores, transitions = scores.astype(np.float64), transitions.astype(np.float64)
    before, after = _forward(scores, transitions), _closing(scores, transitions, lengths)
    totals = np.logaddexp.reduce(before[np.arange(len(lengths)), np.subtract(lengths, 1)], 1)
    found: list[list[Entity]] = [[] for _ in lengths]
    for sentence, first in np.argwhere(paths % 2).tolist():
        tags, last = paths[sentence], first
        weight = before[sentence, first, tags[first]]
        while last + 1 < len(tags) and tags[last + 1] == tags[first] + 1:
            last += 1
            weight += transitions[tags[last - 1], tags[last]] + scores[sentence, last, tags[last]]
        probability = np.exp(weight + after[sentence, last, tags[last]] - totals[sentence])
        found[sentence].append((first, last, int(tags[first]) // 2, min(1.0, float(probability))))
    return found


def _forward(scores: np.ndarray, transitions: np.ndarray) -> np.ndarray:
    """[S, W, tags] The log of the summed weight of the paths up to and with each word's tag."""
    opens, from_begin, from_inside = _parts(transitions)
    weights, sums = np.exp(transitions[:, opens]), scores.copy()
    for word in range(1, scores.shape[1]):
        earlier = sums[:, word - 1]
        sums[:, word, opens] += _log_product(earlier, weights)
        sums[:, word, 2::2] += np.logaddexp(earlier[:, 1::2] + from_begin, earlier[:, 2::2] + from_inside)
    return sums


def _closing(scores: np.ndarray, transitions: np.ndarray, lengths: Sequence[int]) -> np.ndarray:
    """[S, W, tags] The log of the summed weight of the paths after each word's tag that do not start with an I."""
    opens, from_begin, from_inside = _parts(transitions)
    weights, closing = np.exp(transitions[:, opens]).T, np.zeros_like(scores)
    has_ended = np.arange(1, scores.shape[1])[:, None] >= lengths
    sums = np.zeros_like(scores[:, 0])  # of all paths after the next word
    for word in reversed(range(scores.shape[1] - 1)):
        later = sums + scores[:, word + 1]
        closing[:, word] = sums = _log_product(later[:, opens], weights)
        sums[:, 1::2] = np.logaddexp(sums[:, 1::2], later[:, 2::2] + from_begin)
        sums[:, 2::2] = np.logaddexp(sums[:, 2::2], later[:, 2::2] + from_inside)
        closing[has_ended[word], word] = sums[has_ended[word]] = 0
    return closing


def _parts(transitions: np.ndarray) -> tuple[list[int], np.ndarray, np.ndarray]:
    """The tags that can follow any other, which are O and each B; and the transitions from B to I and from I to I."""
    return [0, *range(1, len(transitions), 2)], transitions[1::2, 2::2].diagonal(), transitions[2::2, 2::2].diagonal()


def _log_product(logs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The log of `exp(logs) @ weights`. It is safe for bounded `weights`, and so not for those into an I."""
    top = logs.max(1, keepdims=True)
    return np.log(np.exp(logs - top) @ weights) + top
