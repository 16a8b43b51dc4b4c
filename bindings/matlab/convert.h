/* Between the host's arrays and bnkit's. Memory comes from mxMalloc, so the host frees it. */
#ifndef BNKIT_CONVERT_H
#define BNKIT_CONVERT_H

#include "bnkit.h"
#include "mex.h"

/* UTF-8 from characters or from bytes; NULL for anything else. */
const char *to_text(const mxArray *value);
const char **to_texts(const mxArray *cell, size_t *count);
/* A view of a real, full double or single array; of anything else, one that bnkit refuses. */
bn_array to_array(const mxArray *value);

mxArray *from_text(const char *text);
mxArray *from_bytes(const void *bytes, size_t length);
/* People x R x R as R x R x people, which for symmetric matrices is the same memory. */
mxArray *from_symmetric_stack(const bn_node *node);
/* Maps become structs, tables struct arrays, lists cells, and positions are counted from 1. */
mxArray *from_node(const bn_node *node);
void add_field(mxArray *structure, const char *name, mxArray *value);

#endif
