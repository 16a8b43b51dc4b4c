# What users call.

"""
    load(paths...; participants, atlas, options...) -> Cohort

Read a folder or file of time series or matrices; several are pooled.
"""
load(paths::AbstractString...; options...)::Cohort = run(:cohort, :bn_load_pooled, (String[paths...], length(paths)); options...)

"""
    cohort(data, labels=nothing; ids, site, columns, atlas, options...) -> Cohort

A cohort from R × R × people matrices, people × edges, or a vector of time × R series.
"""
function cohort(data::AbstractArray, labels=nothing; options...)::Cohort
    array = strided(data)
    GC.@preserve array run(:cohort, :bn_cohort_from_fc, (Ref(View(array)),); labels, options...)
end

function cohort(series::AbstractVector{<:AbstractMatrix}, labels=nothing; options...)::Cohort
    arrays = map(strided, series)
    GC.@preserve arrays run(:cohort, :bn_cohort_from_timeseries, (View[View(array) for array in arrays], length(arrays)); labels, options...)
end

"""
    simulate(; people, region_count, effect, options...) -> Cohort

A simulated cohort with a planted effect.
"""
simulate(; options...)::Cohort = run(:cohort, :bn_simulate, (); options...)

"""
    info(cohort_or_model) -> NamedTuple

What was read, or what a model is.
"""
info(cohort::Cohort)::NamedTuple = result(make(:result, :bn_cohort_info, cohort))
info(model::Model)::NamedTuple = result(make(:result, :bn_model_info, model))

"""
    describe() -> NamedTuple

Every model and call with its options, defaults and ranges.
"""
describe()::NamedTuple = result(make(:result, :bn_describe))

"""
    connectivity(cohort, measure=:pearson; options...) -> Array

R × R × people: `:pearson`, `:fisher`, `:ledoit_wolf`, `:partial` or `:tangent`.
"""
function connectivity(cohort::Cohort, measure::Union{Symbol,AbstractString}=:pearson; options...)::Array{Float64,3}
    handle = run(:result, :bn_connectivity, (cohort,); connectivity=measure, options...)
    # The matrices are symmetric, so reversing the axes only puts the people last.
    matrices = GC.@preserve handle begin
        node = ccall(symbol(:bn_node_find), Ptr{Cvoid}, (Ptr{Cvoid}, Cstring), root(handle), "matrices")
        copy(reversed(Walker(), node))
    end
    finalize(handle)
    matrices
end

"""
    evaluate(cohort, model=:kdbrain; folds, repeats, permutations, options...) -> NamedTuple

Cross-validate `:kdbrain`, `:afmdd`, `:linear` or `:stack`.
"""
evaluate(cohort::Cohort, model::Union{Symbol,AbstractString}=:kdbrain; options...)::NamedTuple = result(run(:result, :bn_evaluate, (cohort,); model, options...))

"""
    fit(cohort, model=:kdbrain; options...) -> Model

Fit on everyone who has a label.
"""
fit(cohort::Cohort, model::Union{Symbol,AbstractString}=:kdbrain; options...)::Model = run(:model, :bn_fit, (cohort,); model, options...)

"""
    predict(model, cohort) -> NamedTuple

Predictions, and scores on labelled people whom the model has not seen.
"""
predict(model::Model, cohort::Cohort; options...)::NamedTuple = result(run(:result, :bn_predict, (model, cohort); options...))

"""
    explain(model, cohort; top) -> NamedTuple

Rank the model's edges and regions on labelled people whom it has not seen.
"""
explain(model::Model, cohort::Cohort; options...)::NamedTuple = result(run(:result, :bn_explain, (model, cohort); options...))

"""
    forward(model, cohort; member) -> NamedTuple

Look inside KD-Brain (logits, attention, embeddings) or AFMDD (subgraphs, votes).
"""
forward(model::Model, cohort::Cohort; options...)::NamedTuple = result(run(:result, :bn_forward, (model, cohort); options...))

"""
    bicluster(cohort, count=5; runs, associate, within, options...) -> (result, model)

Find biclusters of people and connections; a range such as `2:10` is compared. A shard has no model.
"""
function bicluster(cohort::Cohort, count::Union{Integer,AbstractVector{<:Integer}}=5; options...)::Tuple{NamedTuple,Union{Model,Nothing}}
    out = Ref{Ptr{Cvoid}}(C_NULL)
    found = run(:result, :bn_bicluster_fit, (cohort,), (out,); biclusters=count, options...)
    model = out[] == C_NULL ? nothing : Model(out[])
    result(found), model
end

"""
    assign(model, cohort) -> NamedTuple

Place new people in saved biclusters.
"""
assign(model::Model, cohort::Cohort; options...)::NamedTuple = result(run(:result, :bn_bicluster_assign, (model, cohort); options...))

"""
    associate(model, cohort, columns; adjust) -> NamedTuple

Relate each bicluster's connectivity to columns of the table.
"""
associate(model::Model, cohort::Cohort, columns; options...)::NamedTuple = result(run(:result, :bn_associate, (model, cohort); associate=columns, options...))

"""
    match(first, second) -> NamedTuple

Pair the biclusters of two models by their edges.
"""
match(first::Model, second::Model)::NamedTuple = result(make(:result, :bn_bicluster_match, first, second))

"""
    compare(cohort; formula, test, permutations, threshold, options...) -> NamedTuple

Test groups, scores or interactions on edges, pairs of networks and components.
"""
compare(cohort::Cohort; options...)::NamedTuple = result(run(:result, :bn_compare, (cohort,); options...))

"""
    embed(texts; encoder) -> Matrix

One row for each text, if the library was built with the feature `text`.
"""
embed(texts::AbstractVector{<:AbstractString}; options...)::Matrix{Float64} = result(run(:result, :bn_embed_text, (String[texts...], length(texts)); options...)).embeddings

restored(found::Summarised)::Handle{:result} = make(:result, :bn_result_from_json, found.source.json)

"""
    report(result, folder; force=false)

Write `report.html`, figures, tables, `result.mat` and `result.json`.
"""
report(found::Summarised, folder::AbstractString; options...)::Nothing = checked(:bn_result_write, restored(found), folder, json(options))

"""
    read_result(folder) -> NamedTuple

Read a result that [`report`](@ref) or the command line wrote.
"""
read_result(folder::AbstractString)::NamedTuple = result(make(:result, :bn_result_read, folder))

"""
    merge(shards) -> NamedTuple

Put together all shards of one evaluation or biclustering.
"""
function merge(shards::AbstractVector)::NamedTuple
    handles = map(restored, shards)
    GC.@preserve handles result(make(:result, :bn_result_merge, Ptr{Cvoid}[handle.pointer for handle in handles], length(handles)))
end

"""
    save_model(model, path; force=false)

Write a model file.
"""
save_model(model::Model, path::AbstractString; options...)::Nothing = checked(:bn_model_save, model, path, json(options))

"""
    load_model(path_or_bytes) -> Model

Read a model from its file, or from what [`bytes`](@ref) gave.
"""
load_model(path::AbstractString)::Model = make(:model, :bn_model_load, path)
load_model(contents::Vector{UInt8})::Model = make(:model, :bn_model_from_bytes, contents, length(contents))

"""
    bytes(model) -> Vector{UInt8}

The contents of the model's file.
"""
function bytes(model::Model)::Vector{UInt8}
    start, count = Ref{Ptr{UInt8}}(C_NULL), Ref{Csize_t}(0)
    GC.@preserve model begin
        checked(:bn_model_to_bytes, model, start, count)
        copy(unsafe_wrap(Array, start[], count[]))
    end
end
