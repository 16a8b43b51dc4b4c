// bnkit for C++17: RAII, exceptions and lambdas over the C ABI. Objects are immutable, cheap to
// copy, and safe to share between threads.
#ifndef BNKIT_HPP
#define BNKIT_HPP

#include <bnkit.h>

#include <cmath>
#include <exception>
#include <functional>
#include <initializer_list>
#include <locale>
#include <memory>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace bnkit {

class Error : public std::runtime_error {
   public:
    Error(bn_status code, std::string name, const std::string &message)
        : std::runtime_error(message), status(code), identifier(std::move(name)) {}
    bn_status status;
    std::string identifier;
};

// An option's value: a flag, number or text, a vector of values, or Options.
class Value {
   public:
    Value(bool flag) : json_(flag ? "true" : "false") {}
    Value(const char *text) : Value(std::string(text)) {}
    Value(const std::string &text) : json_("\"") {
        for (const char c : text) {
            const bool plain = c != '"' && c != '\\' && static_cast<unsigned char>(c) >= 0x20;
            json_ += plain ? std::string(1, c)
                           : std::string("\\u00") + "012345"[c / 16] + "0123456789abcdef"[c % 16];
        }
        json_ += '"';
    }
    template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
    Value(T number) {
        std::ostringstream out;
        out.imbue(std::locale::classic());
        out.precision(17);
        out << +number;
        json_ = std::isfinite(static_cast<double>(number)) ? out.str() : "null";
    }
    template <class T>
    Value(const std::vector<T> &items) {
        for (const T &item : items) json_ += (json_.empty() ? "" : ",") + Value(item).json_;
        json_ = "[" + json_ + "]";
    }
    [[nodiscard]] const std::string &json() const { return json_; }

   protected:
    Value() = default;
    std::string json_;
};

// Such as {{"model", "linear"}, {"permutations", 999}}.
class Options : public Value {
   public:
    Options(std::initializer_list<std::pair<std::string, Value>> entries = {}) {
        json_ = "{}";
        for (const auto &[name, value] : entries) set(name, value);
    }
    // Adds an option; a later one of the same name replaces the earlier.
    Options &set(const std::string &name, const Value &value) {
        json_.insert(json_.size() - 1,
                     (json_.size() > 2 ? "," : "") + Value(name).json() + ":" + value.json());
        return *this;
    }
};

// Hears the stage and the fraction done, on the calling thread. Return false, or throw, to cancel.
using Progress = std::function<bool(std::string_view stage, double fraction)>;

enum class Order : unsigned char { RowMajor, ColumnMajor };

// A view of contiguous floats or doubles, borrowed for the call that it is passed to.
template <class T>
bn_array view(const T *data, const std::vector<size_t> &shape, Order order = Order::RowMajor) {
    static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>);
    bn_array array{data,
                   std::is_same_v<T, float> ? bn_dtype{BN_F32} : bn_dtype{BN_F64},
                   static_cast<uint32_t>(shape.size()),
                   {},
                   {}};
    for (size_t at = 0, stride = 1; at < shape.size() && shape.size() <= BN_MAX_RANK; at++) {
        const size_t axis = order == Order::ColumnMajor ? at : shape.size() - 1 - at;
        array.shape[axis] = shape[axis];
        array.strides[axis] = static_cast<ptrdiff_t>(stride);
        stride *= shape[axis];
    }
    return array;
}

namespace detail {

// Calls a C function whose last argument is the error, and throws that.
template <class Function, class... Arguments>
void check(Function function, Arguments... arguments) {
    bn_error *raw = nullptr;
    const bn_status status = function(arguments..., &raw);
    const std::unique_ptr<bn_error, decltype(&bn_error_free)> error(raw, bn_error_free);
    if (status != BN_OK) throw Error(status, bn_error_identifier(raw), bn_error_message(raw));
}

inline void release(bn_cohort *handle) { bn_cohort_free(handle); }
inline void release(bn_model *handle) { bn_model_free(handle); }
inline void release(bn_result *handle) { bn_result_free(handle); }

template <class Handle>
std::shared_ptr<const Handle> own(Handle *raw) {
    return std::shared_ptr<Handle>(raw, [](Handle *handle) { release(handle); });
}

template <class Handle, class Function, class... Arguments>
std::shared_ptr<const Handle> make(Function function, Arguments... arguments) {
    Handle *raw = nullptr;
    check(function, arguments..., &raw);
    return own(raw);
}

// Like make, with options and progress. An exception waits until the library has returned.
template <class Handle, class Function, class... Arguments>
std::shared_ptr<const Handle> run(Function function, const Options &options, const Progress &progress,
                                  Arguments... arguments) {
    struct Context {
        const Progress *progress;
        std::exception_ptr thrown;
    } context{&progress, nullptr};
    const auto relay = [](void *raw, const char *stage, double fraction) noexcept -> int {
        auto &own = *static_cast<Context *>(raw);
        try {
            return (*own.progress)(stage, fraction) ? 0 : 1;
        } catch (...) {
            own.thrown = std::current_exception();
            return 1;
        }
    };
    const bn_progress callback{relay, &context};
    try {
        return make<Handle>(function, arguments..., options.json().c_str(), progress ? &callback : nullptr);
    } catch (const Error &) {
        if (context.thrown) std::rethrow_exception(context.thrown);
        throw;
    }
}

template <class Item, class Pointer>
auto pointers(const std::vector<Item> &items, Pointer pointer) {
    std::vector<std::invoke_result_t<Pointer, const Item &>> found;
    found.reserve(items.size());
    for (const auto &item : items) found.push_back(std::invoke(pointer, item));
    return found;
}

inline const char *c_text(const std::string &text) { return text.c_str(); }

}  // namespace detail

// A result, or any part of one, which keeps the whole alive. Positions count from 0.
class Result {
   public:
    explicit Result(std::shared_ptr<const bn_result> whole)
        : whole_(std::move(whole)), node_(bn_result_root(whole_.get())) {}
    static Result read(const std::string &folder) {
        return Result(detail::make<bn_result>(bn_result_read, folder.c_str()));
    }
    static Result from_json(const std::string &json) {
        return Result(detail::make<bn_result>(bn_result_from_json, json.c_str()));
    }

    // By a path such as "metrics.auc", or by position.
    Result operator[](const std::string &path) const { return part(bn_node_find(node_, path.c_str()), path); }
    Result operator[](size_t position) const {
        return part(bn_node_child(node_, position), std::to_string(position));
    }
    [[nodiscard]] bool has(const std::string &path) const {
        return bn_node_find(node_, path.c_str()) != nullptr;
    }
    [[nodiscard]] size_t size() const { return bn_node_length(node_); }
    [[nodiscard]] bn_kind kind() const { return bn_node_kind(node_); }
    [[nodiscard]] std::string key() const { return bn_node_key(node_); }
    [[nodiscard]] double number() const { return bn_node_number(node_); }
    [[nodiscard]] std::string text() const { return bn_node_text(node_); }

    // A view of row-major doubles, valid while any part of the result lives.
    [[nodiscard]] bn_array array() const {
        bn_array found{};
        if (!bn_node_array(node_, &found))
            throw Error(BN_BAD_USAGE, "bnkit:usage", "'" + key() + "' is not an array.");
        return found;
    }
    [[nodiscard]] std::vector<double> values() const {
        const bn_array found = array();
        const auto *start = static_cast<const double *>(found.data);
        return {start, start + found.shape[0] * static_cast<size_t>(found.strides[0])};
    }

    // These two are of the whole result.
    [[nodiscard]] std::string json() const { return bn_result_to_json(get()); }
    void write(const std::string &folder, const Options &options = {}) const {
        detail::check(bn_result_write, get(), folder.c_str(), options.json().c_str());
    }
    [[nodiscard]] const bn_result *get() const { return whole_.get(); }

   private:
    [[nodiscard]] Result part(const bn_node *node, const std::string &name) const {
        if (node == nullptr) throw Error(BN_BAD_USAGE, "bnkit:usage", "The result has no '" + name + "'.");
        Result found = *this;
        found.node_ = node;
        return found;
    }
    std::shared_ptr<const bn_result> whole_;
    const bn_node *node_;
};

class Cohort {
   public:
    static Cohort load(const std::string &path, const Options &options = {}, const Progress &progress = {}) {
        return Cohort(detail::run<bn_cohort>(bn_load_fc, options, progress, path.c_str()));
    }
    static Cohort pool(const std::vector<std::string> &paths, const Options &options = {},
                       const Progress &progress = {}) {
        return Cohort(detail::run<bn_cohort>(bn_load_pooled, options, progress,
                                             detail::pointers(paths, detail::c_text).data(), paths.size()));
    }
    static Cohort from_fc(const bn_array &fc, const Options &options = {}, const Progress &progress = {}) {
        return Cohort(detail::run<bn_cohort>(bn_cohort_from_fc, options, progress, &fc));
    }
    static Cohort from_timeseries(const std::vector<bn_array> &series, const Options &options = {},
                                  const Progress &progress = {}) {
        return Cohort(detail::run<bn_cohort>(bn_cohort_from_timeseries, options, progress, series.data(),
                                             series.size()));
    }
    static Cohort simulate(const Options &options = {}, const Progress &progress = {}) {
        return Cohort(detail::run<bn_cohort>(bn_simulate, options, progress));
    }
    [[nodiscard]] Result info() const { return Result(detail::make<bn_result>(bn_cohort_info, get())); }
    [[nodiscard]] const bn_cohort *get() const { return handle_.get(); }

   private:
    explicit Cohort(std::shared_ptr<const bn_cohort> handle) : handle_(std::move(handle)) {}
    std::shared_ptr<const bn_cohort> handle_;
};

class Model {
   public:
    explicit Model(std::shared_ptr<const bn_model> handle) : handle_(std::move(handle)) {}
    static Model load(const std::string &path) {
        return Model(detail::make<bn_model>(bn_model_load, path.c_str()));
    }
    static Model from_bytes(const std::vector<uint8_t> &bytes) {
        return Model(detail::make<bn_model>(bn_model_from_bytes, bytes.data(), bytes.size()));
    }
    void save(const std::string &path, const Options &options = {}) const {
        detail::check(bn_model_save, get(), path.c_str(), options.json().c_str());
    }
    [[nodiscard]] std::vector<uint8_t> bytes() const {
        const uint8_t *start = nullptr;
        size_t length = 0;
        detail::check(bn_model_to_bytes, get(), &start, &length);
        return {start, start + length};
    }
    [[nodiscard]] Result info() const { return Result(detail::make<bn_result>(bn_model_info, get())); }
    [[nodiscard]] const bn_model *get() const { return handle_.get(); }

   private:
    std::shared_ptr<const bn_model> handle_;
};

#define BNKIT_OF_COHORT(name, function)                                                                    \
    inline Result name(const Cohort &cohort, const Options &options = {}, const Progress &progress = {}) { \
        return Result(detail::run<bn_result>(function, options, progress, cohort.get()));                  \
    }
#define BNKIT_OF_MODEL(name, function)                                                                 \
    inline Result name(const Model &model, const Cohort &cohort, const Options &options = {},          \
                       const Progress &progress = {}) {                                                \
        return Result(detail::run<bn_result>(function, options, progress, model.get(), cohort.get())); \
    }
BNKIT_OF_COHORT(connectivity, bn_connectivity)
BNKIT_OF_COHORT(evaluate, bn_evaluate)
BNKIT_OF_COHORT(compare, bn_compare)
BNKIT_OF_MODEL(predict, bn_predict)
BNKIT_OF_MODEL(explain, bn_explain)
BNKIT_OF_MODEL(forward, bn_forward)
BNKIT_OF_MODEL(kdbrain_forward, bn_kdbrain_forward)
BNKIT_OF_MODEL(afmdd_forward, bn_afmdd_forward)
BNKIT_OF_MODEL(assign, bn_bicluster_assign)
BNKIT_OF_MODEL(associate, bn_associate)
#undef BNKIT_OF_COHORT
#undef BNKIT_OF_MODEL

inline Model fit(const Cohort &cohort, const Options &options = {}, const Progress &progress = {}) {
    return Model(detail::run<bn_model>(bn_fit, options, progress, cohort.get()));
}

// The result, and the model unless this is a shard.
inline std::pair<Result, std::optional<Model>> bicluster(const Cohort &cohort, const Options &options = {},
                                                         const Progress &progress = {}) {
    bn_model *model = nullptr;
    const auto function = [&](const char *json, const bn_progress *callback, bn_result **result,
                              bn_error **error) {
        return bn_bicluster_fit(cohort.get(), json, callback, &model, result, error);
    };
    Result result(detail::run<bn_result>(function, options, progress));
    return {std::move(result), model != nullptr ? std::optional(Model(detail::own(model))) : std::nullopt};
}

inline Result match(const Model &first, const Model &second) {
    return Result(detail::make<bn_result>(bn_bicluster_match, first.get(), second.get()));
}

inline Result merge(const std::vector<Result> &shards) {
    return Result(detail::make<bn_result>(bn_result_merge, detail::pointers(shards, &Result::get).data(),
                                          shards.size()));
}

inline Result embed(const std::vector<std::string> &texts, const Options &options = {},
                    const Progress &progress = {}) {
    return Result(detail::run<bn_result>(bn_embed_text, options, progress,
                                         detail::pointers(texts, detail::c_text).data(), texts.size()));
}

inline Result describe() { return Result(detail::make<bn_result>(bn_describe)); }

}  // namespace bnkit

#endif
