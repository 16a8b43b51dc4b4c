/* bnkit: brain functional-connectivity models. Generated from src/ffi; do not edit.
 *
 *     bn_cohort *cohort; bn_result *result; bn_error *error;
 *     if (bn_load_fc("signals", "{\"participants\": \"people.csv\"}", NULL, &cohort, &error) ||
 *         bn_evaluate(cohort, "{\"model\": \"kdbrain\"}", NULL, &result, &error))
 *         puts(bn_error_message(error));
 *     else
 *         printf("%g\n", bn_node_number(bn_node_find(bn_result_root(result), "metrics.auc")));
 *
 * Conventions
 *   Faults    A call that can fail returns a bn_status. Outputs are written only on success, and
 *             *error only on failure; `error` may be NULL. Any other NULL that is not allowed below
 *             is a fault, never a crash. Accessors take NULL and give an empty answer.
 *   Handles   bn_cohort, bn_model, bn_result and bn_error are immutable and yours to free, once, in
 *             any order and on any thread. Freeing NULL is fine. Threads may share a handle.
 *   Pointers  Arguments are borrowed for the call only. What an accessor returns lives as long as
 *             its handle. Text is UTF-8 and ends in NUL.
 *   Options   One JSON object, or NULL for the defaults. Each function names its group of options;
 *             bn_describe and docs/options.md list them. An unknown key is a fault.
 *   Progress  `progress` may be NULL.
 *   The host  The library never prints, exits, handles signals or changes the locale or the
 *             floating-point mode. A call joins its threads before it returns.
 */

#ifndef BNKIT_H
#define BNKIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/**
 * The version of the ABI that this header describes. Functions may be added without changing it.
 */
#define BN_ABI_VERSION 1

#define BN_MAX_RANK 4

/**
 * People with their connectivity, table and atlas.
 */
typedef struct bn_cohort bn_cohort;

/**
 * A fault's identifier and message.
 */
typedef struct bn_error bn_error;

/**
 * A fitted classifier, regression or set of biclusters.
 */
typedef struct bn_model bn_model;

/**
 * A part of a result, valid until that result is freed.
 */
typedef struct bn_node bn_node;

/**
 * A tree of named arrays, texts and lists.
 */
typedef struct bn_result bn_result;

/**
 * What a call returns: `BN_OK`, or the kind of fault.
 */
typedef int32_t bn_status;

/**
 * A progress callback with its context. It is called on the calling thread only, at the start and
 * then about ten times a second, with the stage's name and the fraction of it that is done.
 * Returning anything but 0 cancels the call. It must not unwind or `longjmp`. Predicting one
 * person does not call it.
 */
typedef struct bn_progress {
  int (*callback)(void *context, const char *stage, double fraction);
  void *context;
} bn_progress;

/**
 * The type of an array's elements.
 */
typedef uint32_t bn_dtype;

/**
 * A view of an array in any layout. Element (i, j) is `data[i * strides[0] + j * strides[1]]`.
 */
typedef struct bn_array {
  const void *data;
  bn_dtype dtype;
  /**
   * How many entries of `shape` and `strides` count.
   */
  uint32_t rank;
  size_t shape[BN_MAX_RANK];
  /**
   * In elements, not bytes; they may be negative.
   */
  ptrdiff_t strides[BN_MAX_RANK];
} bn_array;

/**
 * What a node holds.
 */
typedef uint32_t bn_kind;

#define BN_OK 0

/**
 * The data cannot be used as it is (`bnkit:data`).
 */
#define BN_BAD_DATA 1

/**
 * An argument or option is wrong (`bnkit:usage`).
 */
#define BN_BAD_USAGE 2

/**
 * A file could not be read or written (`bnkit:file`).
 */
#define BN_FILE_ERROR 3

/**
 * The progress callback asked to stop (`bnkit:cancelled`).
 */
#define BN_CANCELLED 4

/**
 * The job needs more memory than is free (`bnkit:memory`).
 */
#define BN_NO_MEMORY 5

/**
 * No GPU was found, or it failed (`bnkit:device`).
 */
#define BN_DEVICE_ERROR 6

/**
 * A bug in bnkit was caught (`bnkit:internal`); the process and its handles are unharmed.
 */
#define BN_INTERNAL_ERROR 7

#define BN_F32 1

#define BN_F64 2

/**
 * Nothing; also the kind of a NULL node.
 */
#define BN_NULL 0

/**
 * True or false, which `bn_node_number` gives as 1 or 0.
 */
#define BN_FLAG 1

#define BN_NUMBER 2

#define BN_TEXT 3

#define BN_ARRAY 4

/**
 * An array of 0-based positions, to which a 1-based host adds 1.
 */
#define BN_INDEX_ARRAY 5

#define BN_LIST 6

/**
 * A list of maps that all have the same keys.
 */
#define BN_TABLE 7

#define BN_MAP 8

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Models and calls with their options, defaults and ranges; atlases, devices and citations.
 */
bn_status bn_describe(struct bn_result **result, struct bn_error **error);

/**
 * What was read and assumed, class and site counts, unmatched IDs and missing regions.
 */
bn_status bn_cohort_info(const struct bn_cohort *cohort,
                         struct bn_result **result,
                         struct bn_error **error);

/**
 * Pairs the biclusters of two models by their edges: `matches`.
 */
bn_status bn_bicluster_match(const struct bn_model *first,
                             const struct bn_model *second,
                             struct bn_result **result,
                             struct bn_error **error);

/**
 * Reads a folder or file of time series or matrices, in any supported layout. Options: `load`.
 */
bn_status bn_load_fc(const char *path,
                     const char *options,
                     const struct bn_progress *progress,
                     struct bn_cohort **cohort,
                     struct bn_error **error);

/**
 * Like `bn_load_fc`, for several sources in one cohort. Unless a table gives sites, each is one.
 */
bn_status bn_load_pooled(const char *const *paths,
                         size_t count,
                         const char *options,
                         const struct bn_progress *progress,
                         struct bn_cohort **cohort,
                         struct bn_error **error);

/**
 * A cohort from R x R x people, people x R x R, people x edges, or one R x R matrix.
 * Options: `cohort`, such as `{"labels": [0, 1, ...], "atlas": "aal116"}`.
 */
bn_status bn_cohort_from_fc(const struct bn_array *fc,
                            const char *options,
                            const struct bn_progress *progress,
                            struct bn_cohort **cohort,
                            struct bn_error **error);

/**
 * A cohort from one time x regions array for each person; lengths may differ. Options: `cohort`.
 */
bn_status bn_cohort_from_timeseries(const struct bn_array *series,
                                    size_t count,
                                    const char *options,
                                    const struct bn_progress *progress,
                                    struct bn_cohort **cohort,
                                    struct bn_error **error);

/**
 * A simulated cohort with a planted effect. Options: `simulate`.
 */
bn_status bn_simulate(const char *options,
                      const struct bn_progress *progress,
                      struct bn_cohort **cohort,
                      struct bn_error **error);

/**
 * `matrices`: people x regions x regions with a zero diagonal, for the people in `subjects.ids`.
 * Missing edges take the mean of the others. Options: `connectivity`.
 */
bn_status bn_connectivity(const struct bn_cohort *cohort,
                          const char *options,
                          const struct bn_progress *progress,
                          struct bn_result **result,
                          struct bn_error **error);

/**
 * Cross-validates a model: `metrics`, `predictions`, `baselines`, `confounds`, `permutation` and
 * `explanation`. Options: `evaluate` and the model's, such as `{"model": "kdbrain", "folds": 5}`.
 */
bn_status bn_evaluate(const struct bn_cohort *cohort,
                      const char *options,
                      const struct bn_progress *progress,
                      struct bn_result **result,
                      struct bn_error **error);

/**
 * Fits a model on everyone who has a label. Options: `fit` and the model's.
 */
bn_status bn_fit(const struct bn_cohort *cohort,
                 const char *options,
                 const struct bn_progress *progress,
                 struct bn_model **model,
                 struct bn_error **error);

/**
 * `predictions` for a cohort with the model's regions, and `metrics` on labelled people whom the
 * model has not seen. Options: `predict`.
 */
bn_status bn_predict(const struct bn_model *model,
                     const struct bn_cohort *cohort,
                     const char *options,
                     const struct bn_progress *progress,
                     struct bn_result **result,
                     struct bn_error **error);

/**
 * Like `bn_predict`, with an `explanation` from labelled people whom the model has not seen.
 * Options: `explain`.
 */
bn_status bn_explain(const struct bn_model *model,
                     const struct bn_cohort *cohort,
                     const char *options,
                     const struct bn_progress *progress,
                     struct bn_result **result,
                     struct bn_error **error);

/**
 * Looks inside any deep model: `probabilities`, and the arrays of one member, which depend on the
 * model. Options: `forward`.
 */
bn_status bn_forward(const struct bn_model *model,
                     const struct bn_cohort *cohort,
                     const char *options,
                     const struct bn_progress *progress,
                     struct bn_result **result,
                     struct bn_error **error);

/**
 * `bn_forward` for KD-Brain only: `logits`, `attention` (people x order x from x to) and
 * `embeddings` (people x subnetworks x width).
 */
bn_status bn_kdbrain_forward(const struct bn_model *model,
                             const struct bn_cohort *cohort,
                             const char *options,
                             const struct bn_progress *progress,
                             struct bn_result **result,
                             struct bn_error **error);

/**
 * `bn_forward` for AFMDD only: `subgraph_region_index` (people x subgraphs x slots, NaN where
 * empty), `kept`, `votes`, `node_weights` and `attention` (people x heads x to x from).
 */
bn_status bn_afmdd_forward(const struct bn_model *model,
                           const struct bn_cohort *cohort,
                           const char *options,
                           const struct bn_progress *progress,
                           struct bn_result **result,
                           struct bn_error **error);

/**
 * Places new people in saved biclusters: `biclusters` and `subtypes`. Options: `associate`.
 */
bn_status bn_bicluster_assign(const struct bn_model *model,
                              const struct bn_cohort *cohort,
                              const char *options,
                              const struct bn_progress *progress,
                              struct bn_result **result,
                              struct bn_error **error);

/**
 * Relates each bicluster's connectivity to columns of the table: `associations`.
 * Options: `associate`, such as `{"associate": ["panss"]}`.
 */
bn_status bn_associate(const struct bn_model *model,
                       const struct bn_cohort *cohort,
                       const char *options,
                       const struct bn_progress *progress,
                       struct bn_result **result,
                       struct bn_error **error);

/**
 * Group statistics: `demographics`, and tests of `edges`, pairs of `networks` and `components`.
 * Options: `compare`.
 */
bn_status bn_compare(const struct bn_cohort *cohort,
                     const char *options,
                     const struct bn_progress *progress,
                     struct bn_result **result,
                     struct bn_error **error);

/**
 * `embeddings` of texts by a BERT model, in a build with the feature `text`. Options: `embed`.
 */
bn_status bn_embed_text(const char *const *texts,
                        size_t count,
                        const char *options,
                        const struct bn_progress *progress,
                        struct bn_result **result,
                        struct bn_error **error);

/**
 * Finds biclusters: `biclusters`, `stability`, `subtypes`, `quality`, `groups` and `hubs`.
 * `model` may be NULL; for a shard it is set to NULL. Options: `bicluster`.
 */
bn_status bn_bicluster_fit(const struct bn_cohort *cohort,
                           const char *options,
                           const struct bn_progress *progress,
                           struct bn_model **model,
                           struct bn_result **result,
                           struct bn_error **error);

/**
 * Panics on purpose, so that a binding can test that its host survives. Returns
 * `BN_INTERNAL_ERROR`.
 */
bn_status bn_provoke_panic(struct bn_error **error);

/**
 * An identifier that stays the same between releases, such as `bnkit:data`.
 */
const char *bn_error_identifier(const struct bn_error *error);

/**
 * The cause and the remedy, for people to read.
 */
const char *bn_error_message(const struct bn_error *error);

void bn_error_free(struct bn_error *error);

/**
 * The library's ABI version, to compare with `BN_ABI_VERSION`.
 */
uint32_t bn_abi_version(void);

void bn_cohort_free(struct bn_cohort *cohort);

void bn_model_free(struct bn_model *model);

void bn_result_free(struct bn_result *result);

/**
 * The model's kind, its options and what it was fitted on.
 */
bn_status bn_model_info(const struct bn_model *model,
                        struct bn_result **info,
                        struct bn_error **error);

/**
 * Writes a model file. The one option is `force`, which allows replacing a file.
 */
bn_status bn_model_save(const struct bn_model *model,
                        const char *path,
                        const char *options,
                        struct bn_error **error);

bn_status bn_model_load(const char *path, struct bn_model **model, struct bn_error **error);

/**
 * The contents of the model's file, valid until the model is freed.
 */
bn_status bn_model_to_bytes(const struct bn_model *model,
                            const uint8_t **bytes,
                            size_t *length,
                            struct bn_error **error);

bn_status bn_model_from_bytes(const uint8_t *bytes,
                              size_t length,
                              struct bn_model **model,
                              struct bn_error **error);

/**
 * The top of the result's tree, valid until the result is freed.
 */
const struct bn_node *bn_result_root(const struct bn_result *result);

/**
 * The result as JSON, valid until the result is freed.
 */
const char *bn_result_to_json(const struct bn_result *result);

/**
 * Takes back what `bn_result_to_json` gave, as when a shard comes from another process.
 */
bn_status bn_result_from_json(const char *json, struct bn_result **result, struct bn_error **error);

/**
 * Writes a folder with `result.json`, `result.mat`, `report.html`, figures, tables and BrainNet
 * files. It appears whole or not at all. The one option is `force`.
 */
bn_status bn_result_write(const struct bn_result *result,
                          const char *folder,
                          const char *options,
                          struct bn_error **error);

/**
 * Reads a result from its folder or its `result.json`.
 */
bn_status bn_result_read(const char *path, struct bn_result **result, struct bn_error **error);

/**
 * Puts together all shards of one evaluation or biclustering, given in any order.
 */
bn_status bn_result_merge(const struct bn_result *const *shards,
                          size_t count,
                          struct bn_result **result,
                          struct bn_error **error);

bn_kind bn_node_kind(const struct bn_node *node);

/**
 * The node at a path such as `metrics.auc` or `explanation.edges.0.from`; NULL if there is none.
 */
const struct bn_node *bn_node_find(const struct bn_node *node, const char *path);

/**
 * The number of children of a list, table or map; 0 for anything else.
 */
size_t bn_node_length(const struct bn_node *node);

/**
 * A child by its position from 0; NULL if there is none.
 */
const struct bn_node *bn_node_child(const struct bn_node *node, size_t position);

/**
 * The key under which a node stands in its map; empty for any other.
 */
const char *bn_node_key(const struct bn_node *node);

/**
 * A number or flag; NaN for anything else.
 */
double bn_node_number(const struct bn_node *node);

/**
 * A text; empty for anything else.
 */
const char *bn_node_text(const struct bn_node *node);

/**
 * Fills in a view of an array, which is always row-major `BN_F64`. False for anything else.
 */
bool bn_node_array(const struct bn_node *node, struct bn_array *array);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* BNKIT_H */
