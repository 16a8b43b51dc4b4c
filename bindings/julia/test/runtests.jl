# Run with two threads, in the folder that tests/interop/expected.sh wrote.
using Test
import BNKit

read_series(path) = permutedims(reduce(hcat, (parse.(Float64, split(line)) for line in eachline(path))))
series = [read_series("signals/$person.txt") for person in 1:30]
labels = isodd.(1:30)
cohort = BNKit.cohort(series, Int.(labels); columns=(score=(1:30) .* 7 .% 11,))

@testset "BNKit" begin
    @testset "the command line's numbers" begin
        for model in (:kdbrain, :afmdd)
            found, expected = BNKit.evaluate(cohort, model; folds=3, ensemble=2), BNKit.read_result(string(model))
            @test found.predictions.probabilities == expected.predictions.probabilities
            @test size(found.predictions.probabilities) == (30, 2) && extrema(found.folds.fold_index) == (1, 3)
        end
        found, model = BNKit.bicluster(cohort, 2; runs=3)
        expected = BNKit.read_result("bicluster")
        @test found.biclusters.strength == expected.biclusters.strength == BNKit.assign(model, cohort).biclusters.strength
        @test BNKit.associate(model, cohort, [:score]).associations[2].r == expected.associations[2].r
        @test BNKit.match(model, BNKit.load_model("bicluster")).matches[1].jaccard == 1
    end

    @testset "arrays in any layout" begin
        fc = BNKit.connectivity(cohort)
        centred = series[4] .- sum(series[4]; dims=1) ./ 44
        @test fc[2, 9, 4] ≈ sum(centred[:, 2] .* centred[:, 9]) / sqrt(sum(abs2, centred[:, 2]) * sum(abs2, centred[:, 9])) atol = 1e-6
        for array in (Float32.(fc), permutedims(fc, (3, 1, 2)), view(reverse(fc; dims=3), :, :, 30:-1:1))
            @test BNKit.connectivity(BNKit.cohort(array, labels)) == fc
        end
    end

    @testset "models, shards and reports" begin
        model = BNKit.load_model(BNKit.bytes(BNKit.fit(cohort; ensemble=2, networks=Dict("a" => 1:5, "b" => 4:13))))
        inside = BNKit.forward(model, cohort)
        @test all(sum(inside.attention; dims=4) .≈ 1.0f0) && sort([network.region_index for network in inside.networks]) == [1:5, 4:13]
        @test occursin("kdbrain", repr(model)) && occursin("30 scans", repr(cohort))
        whole = BNKit.evaluate(cohort, :linear; permutations=19)
        merged = BNKit.merge([BNKit.evaluate(cohort, :linear; permutations=19, shard="$part/2") for part in 1:2])
        @test merged.permutation.null == whole.permutation.null && occursin("AUC", repr("text/plain", merged))
        folder = tempname()
        BNKit.report(merged, folder)
        @test isfile(joinpath(folder, "report.html")) && BNKit.compare(cohort; permutations=9).edges.tests == 78
        @test BNKit.info(BNKit.cohort(series[1:2], ["é\"\n", "HC"])).positive == "é\""
    end

    @testset "group statistics" begin
        columns = Dict("age" => 20 .+ (1:30) .÷ 3, "half" => (1:30) .> 15)
        three = BNKit.cohort(BNKit.connectivity(cohort), mod.(1:30, 3); columns)
        found = BNKit.compare(three; permutations=99, threshold=1.5)
        @test length(found.edges.f) == 78 && length(found.pairwise) == 3
        @test all(found.edges.f[found.components[1].edge_index] .> found.threshold)
        @test BNKit.compare(three; formula="label*half + age^2", test="label:half").glm.test_freedom == 2
        @test BNKit.info(BNKit.cohort(series, labels; columns, match_on=["age"])).matching.people >= 20
    end

    @testset "faults" begin
        @test_throws "Did you mean 'epochs'" BNKit.evaluate(cohort; epoch=1)
        @test_throws BNKit.Error BNKit.cohort(rand(3, 4, 5))
        @test_throws BNKit.Error BNKit.checked(:bn_provoke_panic)
        @test_throws DomainError BNKit.fit(cohort; epochs=100_000, progress=(stage, _) -> stage == "Starting" || throw(DomainError(0)))
        freed = BNKit.simulate(people=8)
        finalize(freed)
        @test_throws "NULL" BNKit.evaluate(freed)
    end

    @testset "two threads under forced garbage collection" begin
        work() = BNKit.predict(BNKit.fit(BNKit.cohort(series, Int.(labels)); ensemble=2, progress=(_, _) -> GC.gc(false)), cohort).predictions.probability
        expected = work()
        tasks = [Threads.@spawn [(GC.gc(false); work()) for _ in 1:15] for _ in 1:2]
        @test Threads.nthreads() >= 2 && all(==(expected), reduce(vcat, fetch.(tasks)))
    end

    @test isempty(Test.detect_ambiguities(BNKit)) && isempty(Test.detect_unbound_args(BNKit))
end
