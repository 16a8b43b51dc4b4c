/* Through the C ABI: the seconds of a long job, and the milliseconds to predict one person. */
#include <stdio.h>
#include <time.h>

#include "bnkit.h"

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Arguments: the data's folder, the options to load it, and one person's file. */
int main(int count, char **arguments) {
    bn_cohort *cohort = NULL, *one = NULL;
    bn_result *result = NULL;
    bn_model *model = NULL;
    double start = now();
    if (count != 4 || bn_load_fc(arguments[1], arguments[2], NULL, &cohort, NULL) ||
        bn_evaluate(cohort, "{\"preset\": \"reference\", \"permutations\": 19, \"scores_only\": true}", NULL,
                    &result, NULL))
        return 1;
    double job = now() - start;
    if (bn_fit(cohort, "{\"preset\": \"reference\"}", NULL, &model, NULL) ||
        bn_load_fc(arguments[3], NULL, NULL, &one, NULL))
        return 1;
    start = now();
    for (int call = 0; call < 1000; call++) {
        bn_result_free(result);
        if (bn_predict(model, one, NULL, NULL, &result, NULL)) return 1;
    }
    printf("| C and C++ | %.2f | %.2f |\n", job, now() - start);
    return 0;
}
