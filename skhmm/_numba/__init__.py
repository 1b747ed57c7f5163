"""Every use of numba's internals: compiling, the cache, vectors and hints.

numba unrolls a short loop and then leaves it scalar. The vectors here say "vector" outright, and
LLVM picks the widest instructions that the processor has.
"""
