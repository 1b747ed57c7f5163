"""numba's compiler, less some work that is of no use here. That saves a quarter of its time.

With a numba that lacks the private names that are overridden here, compiling only takes longer.
"""

import gc
from typing import Any

from numba.core import codegen, compiler

_Library: Any = getattr(codegen, "JITCodeLibrary", object)
_Flags: Any = getattr(compiler, "Flags", object)


class _HelperLibrary(_Library):
    """A helper runs only inside kernels, so it is optimised there and needs no machine code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        # The kernels get a copy, which must keep the bodies.
        if self._get_module_for_linking() is not self._final_module:
            for function in self._final_module.functions:
                if not function.is_declaration:
                    function.linkage = "available_externally"
        super()._finalize_final_module()


_DEFAULTS = {name: option.default for name, option in getattr(_Flags, "options", {}).items()}


class _QuickFlags(_Flags):
    """numba compares flags many times for each operator, and reads them one property at a time."""

    def values(self) -> dict[str, Any]:
        return _DEFAULTS | self._values


class KernelCompiler(compiler.Compiler):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        if _DEFAULTS and hasattr(self.state.flags, "_values"):
            self.state.flags = _QuickFlags(self.state.flags)

    def compile_extra(self, *arguments: Any) -> Any:
        # The collector would go through numba's many lasting objects again and again.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(*arguments)
        finally:
            if was_collecting:
                gc.enable()


class HelperCompiler(KernelCompiler):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        if hasattr(_Library, "_get_module_for_linking"):
            self.state.library = _HelperLibrary(self.state.targetctx.codegen(), "helper")
