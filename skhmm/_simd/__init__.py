"""What kernels can ask of the processor beyond plain loops: vectors, and hints.

numba unrolls a short loop and then leaves it scalar. These say "vector" outright, and LLVM picks
the widest instructions that the processor has.
"""
