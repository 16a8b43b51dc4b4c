// Run in the folder that tests/interop/expected.sh wrote.
#include <bnkit.hpp>
#include <fstream>
#include <iostream>
#include <iterator>

namespace {

int checks = 0;

void check(bool passed, const std::string &what) {
    if (!passed) throw std::logic_error("failed: " + what);
    checks++;
}

bnkit::Cohort from_arrays(bnkit::Order order) {
    constexpr size_t regions = 13;
    std::vector<std::vector<double>> series(30);
    std::vector<bn_array> views;
    std::vector<int> labels, scores;
    for (int person = 1; person <= 30; person++) {
        std::ifstream file("signals/" + std::to_string(person) + ".txt");
        const std::vector<double> rows(std::istream_iterator<double>(file), {});
        const size_t times = rows.size() / regions;
        auto &own = series[person - 1] = rows;
        for (size_t at = 0; at < rows.size() && order == bnkit::Order::ColumnMajor; at++)
            own[at % regions * times + at / regions] = rows[at];
        views.push_back(bnkit::view(own.data(), {times, regions}, order));
        labels.push_back(person % 2);
        scores.push_back(person * 7 % 11);
    }
    return bnkit::Cohort::from_timeseries(
        views, {{"labels", labels}, {"columns", bnkit::Options{{"score", scores}}}});
}

void same_as_the_command_line(const bnkit::Cohort &cohort) {
    for (const char *model : {"kdbrain", "afmdd"}) {
        const auto found = bnkit::evaluate(
            cohort, {{"model", model}, {"folds", 3}, {"ensemble", 2}})["predictions.probability"];
        check(found.values() == bnkit::Result::read(model)["predictions.probability"].values(), model);
    }
    const auto [result, model] = bnkit::bicluster(cohort, {{"biclusters", 2}, {"runs", 3}});
    const auto expected = bnkit::Result::read("bicluster");
    check(result["biclusters.strength"].values() == expected["biclusters.strength"].values(), "bicluster");
    const auto related = bnkit::associate(model.value(), cohort, {{"associate", "score"}})["associations"];
    check(related[1]["r"].number() == expected["associations.1.r"].number(), "associate");
    check(bnkit::match(model.value(), bnkit::Model::load("bicluster"))["matches.0.jaccard"].number() == 1,
          "match");
}

void models_shards_and_faults(const bnkit::Cohort &cohort) {
    const auto fitted = bnkit::fit(cohort, {{"ensemble", 2}, {"scales", "all"}});
    const auto model = bnkit::Model::from_bytes(fitted.bytes());
    check(bnkit::forward(model, cohort)["embeddings"].array().shape[2] == 8, "forward");
    check(bnkit::kdbrain_forward(model, cohort)["members"].number() == 2, "kdbrain_forward");
    check(bnkit::predict(model, cohort)["predictions.labels"].size() == 30, "predict");
    check(bnkit::compare(cohort, {{"permutations", 9}})["edges.tests"].number() == 78, "compare");
    const auto modelled = bnkit::compare(
        cohort, {{"formula", "score + score^2"}, {"test", "score+score^2"}, {"threshold", 1.5}});
    check(modelled["edges.f"].values().size() == 78 && modelled["components.0.p_fwe"].number() > 0,
          "formula");
    const auto linear = [&](const char *shard) {
        return bnkit::evaluate(cohort, {{"model", "linear"}, {"shard", shard}});
    };
    check(bnkit::merge({linear("2/2"), linear("1/2")}).json() ==
              bnkit::evaluate(cohort, {{"model", "linear"}}).json(),
          "merge");
    std::string message;
    try {
        bnkit::evaluate(cohort, {{"fold\"\n", 2}});
    } catch (const bnkit::Error &error) {
        message = error.identifier + error.what();
    }
    check(message.rfind("bnkit:usageUnknown option 'fold\"\n'", 0) == 0, message);
    try {
        bnkit::fit(cohort, {{"epochs", 100000}}, [](std::string_view stage, double) {
            return stage == "Starting" ? true : throw std::domain_error("mine");
        });
    } catch (const std::domain_error &error) {
        message = error.what();
    }
    check(message == "mine", "an exception from the callback");
}

}  // namespace

int main() try {
    same_as_the_command_line(from_arrays(bnkit::Order::RowMajor));
    same_as_the_command_line(from_arrays(bnkit::Order::ColumnMajor));
    models_shards_and_faults(bnkit::Cohort::load("signals", {{"participants", "people.csv"}}));
    std::cout << "C++: " << checks << " passed, 0 failed\n";
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
