# Finding the library, owning its handles, and calling it.

const ABI_VERSION = 1
const LIBRARY = Ref{Ptr{Cvoid}}(C_NULL)

function __init__()
    package = dirname(@__DIR__)
    name = (Sys.iswindows() ? "bnkit." : "libbnkit.") * Libdl.dlext
    # An installed prefix keeps this package in share/bnkit, and a checkout in bindings.
    places = [joinpath(package, "..", "..", "..", "lib", name), joinpath(package, "..", "..", "target", "release", name)]
    path = get(ENV, "BNKIT_LIBRARY", first([filter(isfile, places); name]))
    library = Libdl.dlopen(path; throw_error=false)
    library === nothing && error("Cannot open $path. Run `cargo build --release`, or set BNKIT_LIBRARY.")
    LIBRARY[] = library
    ccall(symbol(:bn_abi_version), UInt32, ()) == ABI_VERSION || error("$path is of another release than this package.")
end

symbol(name::Symbol)::Ptr{Cvoid} = Libdl.dlsym(LIBRARY[], name)

"A fault in a call. `identifier` is stable, such as `\"bnkit:data\"`."
struct Error <: Exception
    identifier::String
    message::String
end

Base.showerror(io::IO, fault::Error) = print(io, fault.identifier, ": ", fault.message)

mutable struct Handle{Kind}
    pointer::Ptr{Cvoid}
    function Handle{Kind}(pointer::Ptr{Cvoid}) where {Kind}
        free = symbol(Symbol(:bn_, Kind, :_free))
        finalizer(handle -> release(handle, free), new{Kind}(pointer))
    end
end

function release(handle::Handle, free::Ptr{Cvoid})::Nothing
    ccall(free, Cvoid, (Ptr{Cvoid},), handle.pointer)
    handle.pointer = C_NULL
    nothing
end

# ccall keeps the handle alive for the call. One that was serialised is NULL, which the library refuses.
Base.unsafe_convert(::Type{Ptr{Cvoid}}, handle::Handle) = handle.pointer

"People with their connectivity, table and atlas. See [`info`](@ref)."
const Cohort = Handle{:cohort}

"A fitted model. [`bytes`](@ref) and [`save_model`](@ref) carry it to another process."
const Model = Handle{:model}

c_type(::Type{<:AbstractString}) = Cstring
c_type(::Type{<:Integer}) = Csize_t
c_type(::Type{Vector{String}}) = Ptr{Cstring}
c_type(::Type{<:Union{Vector{T},Base.RefValue{T}}}) where {T} = Ptr{T}
c_type(::Type{<:Union{Handle,Ptr}}) = Ptr{Cvoid}

"Calls a C function whose last argument is the error, and throws that."
@generated function checked(name::Symbol, arguments::Vararg{Any,N}) where {N}
    types = Expr(:tuple, map(c_type, arguments)..., Ref{Ptr{Cvoid}})
    quote
        fault = Ref{Ptr{Cvoid}}(C_NULL)
        ccall(symbol(name), Int32, $types, $((:(arguments[$at]) for at in 1:N)...), fault) == 0 || raise(fault[])
        nothing
    end
end

function raise(pointer::Ptr{Cvoid})
    fault = Handle{:error}(pointer)
    read(name) = GC.@preserve fault unsafe_string(ccall(symbol(name), Cstring, (Ptr{Cvoid},), fault))
    throw(Error(read(:bn_error_identifier), read(:bn_error_message)))
end

function make(kind::Symbol, name::Symbol, arguments...)::Handle
    out = Ref{Ptr{Cvoid}}(C_NULL)
    checked(name, arguments..., out)
    Handle{kind}(out[])
end

mutable struct Listener
    progress::Any
    thrown::Any
end

struct Progress
    callback::Ptr{Cvoid}
    context::Ptr{Cvoid}
end

# Nothing may unwind through the library, so an exception or Ctrl-C is kept until it has returned.
function relay(context::Ptr{Cvoid}, stage::Cstring, fraction::Cdouble)::Cint
    listener = unsafe_pointer_to_objref(context)::Listener
    try
        Base.reenable_sigint() do
            GC.safepoint()
            listener.progress === nothing || listener.progress(unsafe_string(stage), fraction)
        end
        0
    catch thrown
        listener.thrown = thrown
        1
    end
end

"Like `make`, with options and progress; `after` are outputs that come before the last."
function run(kind::Symbol, name::Symbol, arguments::Tuple, after::Tuple=(); progress=nothing, options...)::Handle
    listener = Listener(progress, nothing)
    callback = Ref(Progress(@cfunction(relay, Cint, (Ptr{Cvoid}, Cstring, Cdouble)), pointer_from_objref(listener)))
    text = json(options)
    try
        GC.@preserve listener Base.disable_sigint(() -> make(kind, name, arguments..., text, callback, after...))
    catch
        listener.thrown === nothing ? rethrow() : throw(listener.thrown)
    end
end
