"""Passing a named tuple between kernels by reference.

Numba passes a tuple of arrays as some hundreds of machine words. Copying them at every call takes
longer than the search of a small node, and doubles the time to compile.
"""

# Numba's extension interface has no types.
# mypy: disable-error-code="no-untyped-call, untyped-decorator, override"

from collections.abc import Callable
from typing import Any, cast

from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    models,
    register_model,
)


class _Reference(types.Type):
    def __init__(self, referent: Any) -> None:
        self.referent = referent
        super().__init__(f"Reference({referent})")


@register_model(_Reference)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, reference: _Reference) -> None:
        pointer = manager.lookup(reference.referent).get_value_type().as_pointer()
        super().__init__(manager, reference, pointer)


@infer_getattr
class _Fields(AttributeTemplate):
    key = _Reference

    def generic_resolve(self, reference: _Reference, name: str) -> Any:
        return reference.referent[reference.referent.fields.index(name)]


@lower_getattr_generic(_Reference)
def _load(_: Any, builder: Any, reference: _Reference, pointer: Any, name: str) -> Any:
    index = reference.referent.fields.index(name)
    return builder.load(cgutils.gep_inbounds(builder, pointer, 0, index))


@intrinsic
def _on_stack(_: Any, value: Any) -> Any:
    def store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once_value(builder, arguments[0])

    return _Reference(value)(value), store


by_reference = cast(Callable[[Any], Any], _on_stack)
"""In a kernel, a stand-in with the fields of a named tuple, valid until that kernel returns."""
