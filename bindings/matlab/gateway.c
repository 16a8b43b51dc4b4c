/* The one MEX function behind +bnkit:  [result, extra, fault] = gateway(verb, options, progress, ...).
 * It returns a fault instead of raising it, so no host error ever unwinds through the library. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bnkit.h"
#include "convert.h"
#include "mex.h"

#ifdef BNKIT_OCTAVE
extern volatile sig_atomic_t octave_interrupt_state;
static bool interrupted(void) { return octave_interrupt_state > 0; }
/* Octave's interrupt would unwind through a call into the interpreter, so none is made. */
static bool refresh(void) { return true; }
#else
extern bool utIsInterruptPending(void);
extern bool utSetInterruptEnabled(bool);
static bool interrupted(void) { return utIsInterruptPending(); }
/* The trap is documented for errors only, so Ctrl-C is held off while MATLAB draws. */
static bool refresh(void) {
    bool enabled = utSetInterruptEnabled(false);
    bool drawn = mexEvalStringWithTrap("drawnow limitrate nocallbacks") == NULL;
    utSetInterruptEnabled(enabled);
    return drawn;
}
#endif

/* A cohort's number is never used again, so a stale one finds nothing. */
typedef struct Entry {
    double number;
    bn_cohort *cohort;
    struct Entry *next;
} Entry;
static Entry *cohorts;
static double last_number;

/* The model used last, so that a loop of predictions parses it once. */
static bn_model *model;

/* A call's results. They are freed when it ends, or by the next call if the host ran out of memory. */
static bn_result *result;
static bn_error *error;

typedef struct {
    bool shown;
    int ticks;
    int width;
} Line;

static void erase(Line *line) {
    for (; line->width > 0; line->width--) mexPrintf("\b");
}

static int on_progress(void *context, const char *stage, double fraction) {
    Line *line = context;
    if (interrupted()) return 1;
    if (!line->shown || ++line->ticks < 10 || line->ticks % 5 != 0) return 0;
    erase(line);
    line->width = mexPrintf("%-13s %3.0f%%", stage, 100 * fraction);
    return !refresh();
}

static Entry **find_cohort(const mxArray *number) {
    Entry **place = &cohorts;
    bool valid = mxIsDouble(number) && mxGetNumberOfElements(number) == 1;
    while (*place && !(valid && (*place)->number == mxGetScalar(number))) place = &(*place)->next;
    return place;
}

static bn_status use_model(const mxArray *bytes) {
    const uint8_t *known = NULL;
    size_t length = 0, given = mxIsUint8(bytes) ? mxGetNumberOfElements(bytes) : 0;
    if (model && bn_model_to_bytes(model, &known, &length, NULL) == BN_OK && length == given &&
        memcmp(known, mxGetData(bytes), length) == 0)
        return BN_OK;
    bn_model_free(model);
    model = NULL;
    return bn_model_from_bytes(mxGetData(bytes), given, &model, &error);
}

/* The current model as a plain struct. */
static mxArray *model_struct(void) {
    const uint8_t *bytes = NULL;
    size_t length = 0;
    bn_result *info = NULL;
    if (!model || bn_model_info(model, &info, NULL) || bn_model_to_bytes(model, &bytes, &length, NULL))
        return mxCreateDoubleMatrix(0, 0, mxREAL);
    mxArray *made = from_node(bn_result_root(info));
    bn_result_free(info);
    add_field(made, "bytes", from_bytes(bytes, length));
    return made;
}

static bn_model **new_model(void) {
    bn_model_free(model);
    model = NULL;
    return &model;
}

typedef struct {
    const char *verb, *options;
    const bn_progress *progress;
    const mxArray **in;
    int count;
    /* What the call gives beside its result, and a fault of the gateway's own. */
    mxArray *extra;
    const char *fault;
} Call;

static bool is(const Call *call, const char *verb, int count) {
    return strcmp(call->verb, verb) == 0 && call->count == count;
}

/* The verbs that make a cohort. False if this is none of them. */
static bool make_cohort(Call *call) {
    bn_cohort *made = NULL;
    size_t count = 0;
    if (is(call, "load", 1)) {
        const char **paths = to_texts(call->in[0], &count);
        bn_load_pooled(paths, count, call->options, call->progress, &made, &error);
    } else if (is(call, "cohort", 1) && mxIsCell(call->in[0])) {
        count = mxGetNumberOfElements(call->in[0]);
        bn_array *series = mxCalloc(count + 1, sizeof *series);
        for (size_t at = 0; at < count; at++) series[at] = to_array(mxGetCell(call->in[0], (mwIndex)at));
        bn_cohort_from_timeseries(series, count, call->options, call->progress, &made, &error);
    } else if (is(call, "cohort", 1)) {
        bn_array fc = to_array(call->in[0]);
        bn_cohort_from_fc(&fc, call->options, call->progress, &made, &error);
    } else if (is(call, "simulate", 0)) {
        bn_simulate(call->options, call->progress, &made, &error);
    } else {
        return false;
    }
    Entry *entry = made ? malloc(sizeof *entry) : NULL;
    if (!entry) {
        bn_cohort_free(made);
        call->fault = "There is no memory for another cohort.";
        return true;
    }
    *entry = (Entry){++last_number, made, cohorts};
    cohorts = entry;
    call->extra = mxCreateDoubleScalar(entry->number);
    bn_cohort_info(made, &result, &error);
    return true;
}

/* The verbs whose first argument is a cohort's number, and whose second, if any, is a model. */
static void use_cohort(Call *call) {
    typedef bn_status (*OfCohort)(const bn_cohort *, const char *, const bn_progress *, bn_result **,
                                  bn_error **);
    typedef bn_status (*OfModel)(const bn_model *, const bn_cohort *, const char *, const bn_progress *,
                                 bn_result **, bn_error **);
    static const struct {
        const char *verb;
        OfCohort of_cohort;
        OfModel of_model;
    } verbs[] = {
        {"evaluate", bn_evaluate, NULL},       {"compare", bn_compare, NULL},
        {"predict", NULL, bn_predict},         {"explain", NULL, bn_explain},
        {"assign", NULL, bn_bicluster_assign}, {"associate", NULL, bn_associate},
        {"forward", NULL, bn_forward},
    };
    Entry **place = call->count > 0 ? find_cohort(call->in[0]) : NULL, *entry = place ? *place : NULL;
    if (!entry) {
        call->fault = "This cohort no longer exists, or belongs to another process. Load it again.";
    } else if (is(call, "free", 1)) {
        *place = entry->next;
        bn_cohort_free(entry->cohort);
        free(entry);
    } else if (is(call, "connectivity", 1)) {
        if (!bn_connectivity(entry->cohort, call->options, call->progress, &result, &error))
            call->extra = from_symmetric_stack(bn_node_find(bn_result_root(result), "matrices"));
    } else if (is(call, "fit", 1)) {
        if (!bn_fit(entry->cohort, call->options, call->progress, new_model(), &error))
            call->extra = model_struct();
    } else if (is(call, "bicluster", 1)) {
        if (!bn_bicluster_fit(entry->cohort, call->options, call->progress, new_model(), &result, &error))
            call->extra = model_struct();
    } else {
        for (size_t at = 0; at < sizeof verbs / sizeof *verbs; at++) {
            if (!is(call, verbs[at].verb, verbs[at].of_model ? 2 : 1)) continue;
            if (verbs[at].of_cohort)
                verbs[at].of_cohort(entry->cohort, call->options, call->progress, &result, &error);
            else if (!use_model(call->in[1]))
                verbs[at].of_model(model, entry->cohort, call->options, call->progress, &result, &error);
            return;
        }
        call->fault = "The gateway has no such verb.";
    }
}

static void merge(const mxArray *texts) {
    size_t count = 0, read = 0;
    const char **json = to_texts(texts, &count);
    bn_result **shards = mxCalloc(count + 1, sizeof(bn_result *));
    while (read < count && !bn_result_from_json(json[read], &shards[read], &error)) read++;
    if (read == count) bn_result_merge((const bn_result *const *)shards, count, &result, &error);
    while (read > 0) bn_result_free(shards[--read]);
}

static void dispatch(Call *call) {
    size_t count = 0;
    if (is(call, "describe", 0)) {
        bn_describe(&result, &error);
    } else if (is(call, "panic", 0)) {
        bn_provoke_panic(&error);
    } else if (is(call, "embed", 1)) {
        const char **texts = to_texts(call->in[0], &count);
        bn_embed_text(texts, count, call->options, call->progress, &result, &error);
    } else if (is(call, "merge", 1)) {
        merge(call->in[0]);
    } else if (is(call, "read_result", 1)) {
        bn_result_read(to_text(call->in[0]), &result, &error);
    } else if (is(call, "report", 2)) {
        const char *folder = to_text(call->in[1]);
        if (!bn_result_from_json(to_text(call->in[0]), &result, &error))
            bn_result_write(result, folder, call->options, &error);
    } else if (is(call, "load_model", 1)) {
        if (!bn_model_load(to_text(call->in[0]), new_model(), &error)) call->extra = model_struct();
    } else if (is(call, "save_model", 2)) {
        if (!use_model(call->in[0])) bn_model_save(model, to_text(call->in[1]), call->options, &error);
    } else if (is(call, "match", 2)) {
        if (use_model(call->in[0])) return;
        bn_model *first = model;
        model = NULL;
        if (!use_model(call->in[1])) bn_bicluster_match(first, model, &result, &error);
        bn_model_free(first);
    } else if (!make_cohort(call)) {
        use_cohort(call);
    }
}

static void release(void) {
    bn_result_free(result);
    bn_error_free(error);
    result = NULL;
    error = NULL;
}

void mexFunction(int outputs, mxArray *out[], int inputs, const mxArray *in[]) {
    if (outputs != 3 || inputs < 3 || !mxIsChar(in[0]) || !mxIsChar(in[1]) || !mxIsLogicalScalar(in[2]))
        mexErrMsgIdAndTxt("bnkit:usage", "Call the functions of the package bnkit, not its gateway.");
    if (bn_abi_version() != BN_ABI_VERSION)
        mexErrMsgIdAndTxt("bnkit:usage", "Restart, then run bnkit_build again.");
    if (!mexIsLocked()) mexLock();
    release();
    Line line = {mxIsLogicalScalarTrue(in[2]), 0, 0};
    bn_progress progress = {on_progress, &line};
    Call call = {to_text(in[0]), to_text(in[1]), &progress, in + 3, inputs - 3, NULL, NULL};
    dispatch(&call);
    int width = line.width;
    erase(&line);
    line.width = width ? mexPrintf("%*s", width, "") : 0;
    erase(&line);

    const bn_node *root = error ? NULL : bn_result_root(result);
    out[0] = from_node(is(&call, "connectivity", 1) ? bn_node_find(root, "subjects.ids") : root);
    if (bn_node_find(root, "summary")) {
        const char *json = bn_result_to_json(result);
        add_field(out[0], "json", from_bytes(json, strlen(json)));
    }
    out[1] = call.extra ? call.extra : mxCreateDoubleMatrix(0, 0, mxREAL);
    out[2] = mxCreateCellMatrix(error || call.fault ? 2 : 0, 1);
    if (error || call.fault) {
        mxSetCell(out[2], 0, from_text(error ? bn_error_identifier(error) : "bnkit:usage"));
        mxSetCell(out[2], 1, from_text(error ? bn_error_message(error) : call.fault));
    }
    release();
}
