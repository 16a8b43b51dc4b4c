/* A C program's whole life with the library, faults included. Run it under valgrind. */
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bnkit.h"

enum { PEOPLE = 16, TIMES = 30, REGIONS = 6 };
static bn_error *error;
static int checks;

static void check(bool passed, int line) {
    checks++;
    if (passed) return;
    (void)fprintf(stderr, "line %d failed: %s\n", line, bn_error_message(error));
    abort();
}

static bool failed_with(bn_status status, bn_status expected, const char *word) {
    if (status != expected || !strstr(bn_error_message(error), word)) return false;
    bn_error_free(error);
    error = NULL;
    return true;
}

#define CHECK(condition) check(condition, __LINE__)
#define OK(call) CHECK((call) == BN_OK && !error)
#define FAILS(call, status, word) CHECK(failed_with(call, status, word))

static const char *const SMALL = "{\"ensemble\": 2, \"epochs\": 2, \"width\": 8}";
static double series[PEOPLE][TIMES][REGIONS];

static bn_cohort *load_from_files(void) {
    uint32_t state = 1;
    CHECK(mkdir("data", 0700) == 0);
    FILE *table = fopen("people.csv", "w");
    CHECK(table && fputs("participant_id,group\n", table) >= 0);
    for (int person = 0; person < PEOPLE; person++) {
        char name[32];
        (void)snprintf(name, sizeof name, "data/%d.txt", person + 1);
        FILE *file = fopen(name, "w");
        for (int at = 0; at < TIMES * REGIONS; at++) {
            state = state * 1664525U + 1013904223U;
            series[person][at / REGIONS][at % REGIONS] = state >> 20U;
            (void)fprintf(file, "%u%c", state >> 20U, at % REGIONS == REGIONS - 1 ? '\n' : ' ');
        }
        CHECK(fclose(file) == 0 && fprintf(table, "%d,%d\n", person + 1, person % 2) > 0);
    }
    CHECK(fclose(table) == 0);
    bn_cohort *cohort = NULL;
    OK(bn_load_fc("data", "{\"participants\": \"people.csv\"}", NULL, &cohort, &error));
    return cohort;
}

/* The same people from memory; with `backwards`, time runs along a negative stride. */
static bn_cohort *from_memory(bool backwards) {
    bn_array views[PEOPLE];
    for (int person = 0; person < PEOPLE; person++)
        views[person] = (bn_array){series[person][backwards ? TIMES - 1 : 0],
                                   BN_F64,
                                   2,
                                   {TIMES, REGIONS},
                                   {backwards ? -REGIONS : REGIONS, 1}};
    bn_cohort *cohort = NULL;
    OK(bn_cohort_from_timeseries(views, PEOPLE, NULL, NULL, &cohort, &error));
    return cohort;
}

static double last_probability(const bn_model *model, const bn_cohort *cohort) {
    bn_result *result = NULL;
    bn_array found;
    OK(bn_predict(model, cohort, NULL, NULL, &result, &error));
    CHECK(bn_node_array(bn_node_find(bn_result_root(result), "predictions.probability"), &found) &&
          found.shape[0] == PEOPLE);
    double value = ((const double *)found.data)[PEOPLE - 1];
    bn_result_free(result);
    return value;
}

static void fit_save_and_predict(const bn_cohort *cohort) {
    bn_model *model = NULL, *loaded = NULL, *copied = NULL;
    bn_cohort *forwards = from_memory(false), *backwards = from_memory(true);
    const uint8_t *bytes = NULL;
    size_t length = 0;
    OK(bn_fit(cohort, SMALL, NULL, &model, &error));
    OK(bn_model_save(model, "model.safetensors", NULL, &error));
    FAILS(bn_model_save(model, "model.safetensors", NULL, &error), BN_BAD_USAGE, "exists");
    OK(bn_model_load("model.safetensors", &loaded, &error));
    OK(bn_model_to_bytes(model, &bytes, &length, &error));
    FAILS(bn_model_from_bytes(bytes, length - 1, &copied, &error), BN_BAD_DATA, "damaged");
    OK(bn_model_from_bytes(bytes, length, &copied, &error));
    double expected = last_probability(model, cohort);
    bn_model_free(model);
    CHECK(expected > 0 && expected < 1 && last_probability(loaded, forwards) == expected);
    CHECK(fabs(last_probability(copied, backwards) - expected) < 1e-5);
    bn_result *inside = NULL;
    FAILS(bn_afmdd_forward(loaded, cohort, NULL, NULL, &inside, &error), BN_BAD_USAGE, "kdbrain");
    OK(bn_kdbrain_forward(loaded, cohort, NULL, NULL, &inside, &error));
    bn_result_free(inside);
    OK(bn_forward(loaded, cohort, NULL, NULL, &inside, &error));
    CHECK(bn_node_kind(bn_node_find(bn_result_root(inside), "networks.0.region_index")) == BN_INDEX_ARRAY);
    bn_model_free(loaded);
    bn_model_free(copied);
    bn_result_free(inside);
    bn_cohort_free(forwards);
    bn_cohort_free(backwards);
}

static int stop_at_second_call(void *context, const char *stage, double fraction) {
    CHECK(stage[0] != '\0' && fraction >= 0 && fraction <= 1);
    return ++*(int *)context >= 2;
}

static double evaluate_and_cancel(const bn_cohort *cohort) {
    bn_result *result = NULL;
    int calls = 0;
    bn_progress progress = {stop_at_second_call, &calls};
    FAILS(bn_evaluate(cohort, "{\"epochs\": 100000}", &progress, &result, &error), BN_CANCELLED, "Cancelled");
    CHECK(calls == 2 && !result);
    OK(bn_evaluate(cohort,
                   "{\"model\": \"afmdd\", \"folds\": 2, \"repeats\": 1, \"ensemble\": 2, \"width\": 5}",
                   NULL, &result, &error));
    OK(bn_result_write(result, "report", "{\"force\": true}", &error));
    double auc = bn_node_number(bn_node_find(bn_result_root(result), "metrics.auc"));
    CHECK(auc >= 0 && auc <= 1 &&
          bn_node_kind(bn_node_find(bn_result_root(result), "explanation.edges")) == BN_TABLE);
    bn_result_free(result);
    return auc;
}

static void faults(const bn_cohort *cohort) {
    bn_cohort *none = NULL;
    bn_result *result = NULL;
    FAILS(bn_load_fc(NULL, NULL, NULL, &none, &error), BN_BAD_USAGE, "NULL");
    FAILS(bn_load_fc("data", NULL, NULL, NULL, &error), BN_BAD_USAGE, "NULL");
    FAILS(bn_load_fc("nowhere", NULL, NULL, &none, &error), BN_FILE_ERROR, "nowhere");
    FAILS(bn_evaluate(NULL, NULL, NULL, &result, &error), BN_BAD_USAGE, "cohort");
    FAILS(bn_evaluate(cohort, "{\"epoch\": 1}", NULL, &result, &error), BN_BAD_USAGE, "epochs");
    FAILS(bn_evaluate(cohort, "{", NULL, &result, &error), BN_BAD_USAGE, "JSON");
    FAILS(bn_evaluate(cohort, "[1]", NULL, &result, &error), BN_BAD_USAGE, "object");
    FAILS(bn_result_merge(NULL, 2, &result, &error), BN_BAD_USAGE, "NULL");
    bn_array wrong = {series, BN_F64, 3, {2, 3, 4}, {12, 4, 1}};
    FAILS(bn_cohort_from_fc(&wrong, NULL, NULL, &none, &error), BN_BAD_DATA, "2 x 3 x 4");
    wrong.rank = 9;
    FAILS(bn_cohort_from_fc(&wrong, NULL, NULL, &none, &error), BN_BAD_USAGE, "rank");
    wrong = (bn_array){series, BN_F64, 3, {SIZE_MAX, 3, 3}, {9, 3, 1}};
    FAILS(bn_cohort_from_fc(&wrong, NULL, NULL, &none, &error), BN_BAD_USAGE, "shape");
    FAILS(bn_provoke_panic(&error), BN_INTERNAL_ERROR, "provoked");
    CHECK(bn_provoke_panic(NULL) == BN_INTERNAL_ERROR && !none && !result);
    CHECK(isnan(bn_node_number(bn_node_find(bn_result_root(NULL), NULL))) && bn_node_text(NULL)[0] == '\0');
    bn_cohort_free(NULL);
    bn_model_free(NULL);
    bn_result_free(NULL);
    bn_error_free(NULL);
}

int main(void) {
    CHECK(bn_abi_version() == BN_ABI_VERSION);
    bn_cohort *cohort = load_from_files();
    fit_save_and_predict(cohort);
    faults(cohort);
    double auc = evaluate_and_cancel(cohort);

    int status = -1;
    pid_t child = fork();
    if (child == 0) {
        status = evaluate_and_cancel(cohort) != auc;
        bn_cohort_free(cohort);
        return status;
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);

    CHECK(fesetround(FE_UPWARD) == 0);
    bn_result *result = NULL;
    OK(bn_connectivity(cohort, NULL, NULL, &result, &error));
    CHECK(fegetround() == FE_UPWARD);
    bn_cohort_free(cohort);
    bn_result_free(result);
    printf("C: %d passed, 0 failed\n", checks);
    return 0;
}
