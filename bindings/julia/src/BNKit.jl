"""
Brain functional-connectivity models: KD-Brain, AFMDD and BrainBiC.

Options are keywords, listed by [`describe`](@ref). Every long call also takes
`progress = (stage, fraction) -> ...`, and stops on Ctrl-C or when that function throws.
Results are named tuples, in which positions count from 1.
"""
module BNKit

import Libdl

include("library.jl")
include("convert.jl")
include("verbs.jl")

end
