"""A cache of recent results that lasts only as long as the model that made them."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from .notices import Message, collected, tell

Value = TypeVar("Value")


class Recent(Generic[Value]):
    def __init__(self, max_bytes: int, size_of: Callable[[Value], int], most: int = 1000) -> None:
        """Both limits are for each model. Past either, the results that were used longest ago are dropped."""
        self._max_bytes, self._size_of, self._most = max_bytes, size_of, most
        self._by_model: WeakKeyDictionary[Any, OrderedDict[Hashable, tuple[Value, list[Message]]]] = WeakKeyDictionary()

    def get(self, model: object, key: Hashable, compute: Callable[[], Value]) -> Value:
        """What `compute` told the user is told again whenever its result is reused."""
        results = self._by_model.setdefault(model, OrderedDict())
        if key not in results:
            with collected() as said:
                results[key] = compute(), said
        results.move_to_end(key)
        result, said = results[key]
        while len(results) > self._most or sum(self._size_of(value) for value, _ in results.values()) > self._max_bytes:
            results.popitem(last=False)
        tell(said)
        return result

    def clear(self) -> None:
        self._by_model.clear()


def contents_of(values: Any) -> Hashable:
    """Returns a key that is equal for tensors or arrays with the same values, or for None."""
    if values is None:
        return None
    array = np.ascontiguousarray(values if isinstance(values, np.ndarray) else values.float().cpu().numpy())
    return array.shape, hashlib.sha256(array.data).digest()
