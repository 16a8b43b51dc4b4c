# Julia's values as JSON and array views, and result trees as named tuples.

json(::Union{Nothing,Missing})::String = "null"
json(flag::Bool)::String = string(flag)
json(number::Real)::String = isfinite(number) ? string(number isa Integer ? number : Float64(number)) : "null"
json(items::Union{AbstractVector,Tuple})::String = "[" * join(map(json, items), ",") * "]"
json(matrix::AbstractMatrix)::String = json(collect(eachrow(matrix)))
json(entries::Union{AbstractDict,NamedTuple})::String = "{" * join((json(key) * ":" * json(value) for (key, value) in pairs(entries)), ",") * "}"
json(other)::String = '"' * replace(string(other), r"[\"\\\x00-\x1f]" => c -> "\\u" * string(codepoint(c[1]); base=16, pad=4)) * '"'

struct View
    data::Ptr{Cvoid}
    dtype::UInt32
    rank::UInt32
    shape::NTuple{4,Csize_t}
    strides::NTuple{4,Cptrdiff_t}
end

"The array itself if the library can read it where it lies, and else a copy."
strided(array::StridedArray{<:Union{Float32,Float64}}) = array
strided(array::AbstractArray) = Array{Float64}(coalesce.(array, NaN))

function View(array::StridedArray{T}) where {T<:Union{Float32,Float64}}
    View(pointer(array), T == Float32 ? 1 : 2, ndims(array), ntuple(axis -> size(array, axis), 4), ntuple(axis -> axis <= ndims(array) ? stride(array, axis) : 0, 4))
end

@enum Kind::UInt32 NULL FLAG NUMBER TEXT ARRAY INDEX_ARRAY LIST TABLE MAP

"The accessors, looked up once for each result."
struct Walker
    kind::Ptr{Cvoid}
    length::Ptr{Cvoid}
    child::Ptr{Cvoid}
    key::Ptr{Cvoid}
    number::Ptr{Cvoid}
    text::Ptr{Cvoid}
    array::Ptr{Cvoid}
end

Walker() = Walker((symbol(Symbol(:bn_node_, name)) for name in fieldnames(Walker))...)

function tree(walker::Walker, node::Ptr{Cvoid})
    kind = ccall(walker.kind, Kind, (Ptr{Cvoid},), node)
    kind == NULL && return nothing
    kind == TEXT && return unsafe_string(ccall(walker.text, Cstring, (Ptr{Cvoid},), node))
    if kind in (FLAG, NUMBER)
        number = ccall(walker.number, Cdouble, (Ptr{Cvoid},), node)
        return kind == FLAG ? number != 0 : number
    elseif kind in (ARRAY, INDEX_ARRAY)
        return array(walker, node, kind == INDEX_ARRAY)
    end
    count = ccall(walker.length, Csize_t, (Ptr{Cvoid},), node)
    children = [ccall(walker.child, Ptr{Cvoid}, (Ptr{Cvoid}, Csize_t), node, at - 1) for at in 1:count]
    values = Any[tree(walker, child) for child in children]
    kind == MAP || return all(value -> value isa String, values) ? Vector{String}(values) : values
    names = Symbol[Symbol(unsafe_string(ccall(walker.key, Cstring, (Ptr{Cvoid},), child))) for child in children]
    named(names, values)
end

# Fields of type Any: a concrete type for each shape of result would be compiled anew, at seconds each.
named(names::Vector{Symbol}, values::Vector{Any}) = instance(NamedTuple{(names...,),NTuple{length(names),Any}}, values)
instance(@nospecialize(type::DataType), values::Vector{Any}) = ccall(:jl_new_structv, Any, (Any, Ptr{Any}, UInt32), type, values, length(values))

"The library's own memory, as an array with its axes in reverse."
function reversed(walker::Walker, node::Ptr{Cvoid})::Array{Float64}
    view = Ref{View}()
    ccall(walker.array, Bool, (Ptr{Cvoid}, Ref{View}), node, view)
    unsafe_wrap(Array, Ptr{Float64}(view[].data), reverse(Int.(view[].shape[1:view[].rank])))
end

"Positions become integers from 1, and an empty slot 0."
function array(walker::Walker, node::Ptr{Cvoid}, positions::Bool)::Array
    borrowed = reversed(walker, node)
    values = ndims(borrowed) < 2 ? copy(borrowed) : permutedims(borrowed, ndims(borrowed):-1:1)
    positions ? map(at -> isnan(at) ? 0 : Int(at) + 1, values) : values
end

root(handle::Handle{:result})::Ptr{Cvoid} = ccall(symbol(:bn_result_root), Ptr{Cvoid}, (Ptr{Cvoid},), handle)

"A result's JSON, from which it is reported or merged, also in another process."
struct Source
    json::String
end

Base.show(io::IO, source::Source) = print(io, "<", sizeof(source.json), " bytes of JSON>")

function result(handle::Handle{:result})::NamedTuple
    GC.@preserve handle begin
        found = tree(Walker(), root(handle))
        if haskey(found, :summary)
            source = Source(unsafe_string(ccall(symbol(:bn_result_to_json), Cstring, (Ptr{Cvoid},), handle)))
            type = NamedTuple{(:source, keys(found)...),Tuple{Source,ntuple(_ -> Any, length(found))...}}
            found = instance(type, Any[source; [getfield(found, at) for at in 1:length(found)]])
        end
    end
    finalize(handle)
    found
end

const Summarised = NamedTuple{Names,<:Tuple{Source,Vararg{Any}}} where {Names}

function Base.show(io::IO, ::MIME"text/plain", found::Summarised)
    foreach(line -> println(io, line), found.summary)
    print(io, "Fields: ", join(keys(found), ", "))
end

Base.show(io::IO, cohort::Cohort) = print(io, "BNKit.Cohort: ", cohort.pointer == C_NULL ? "of another process" : first(filter(startswith("Read"), info(cohort).summary)))
Base.show(io::IO, model::Model) = print(io, "BNKit.Model: ", model.pointer == C_NULL ? "of another process" : info(model).model)
