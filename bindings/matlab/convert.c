#include "convert.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { NAME_ROOM = 64 };

const char *to_text(const mxArray *value) {
    if (value && mxIsUint8(value)) {
        size_t length = mxGetNumberOfElements(value);
        char *text = mxCalloc(length + 1, 1);
        return length ? memcpy(text, mxGetData(value), length) : text;
    }
    if (!value || !mxIsChar(value)) return NULL;
#ifdef BNKIT_OCTAVE
    /* Octave's characters are UTF-8 already, and it does not free what mxArrayToString gives. */
    size_t room = mxGetNumberOfElements(value) + 1;
    char *text = mxCalloc(room, 1);
    return mxGetString(value, text, (mwSize)room) == 0 ? text : NULL;
#else
    return mxArrayToUTF8String(value);
#endif
}

const char **to_texts(const mxArray *cell, size_t *count) {
    *count = mxIsCell(cell) ? mxGetNumberOfElements(cell) : 0;
    const char **texts = mxCalloc(*count + 1, sizeof(char *));
    for (size_t at = 0; at < *count; at++) texts[at] = to_text(mxGetCell(cell, (mwIndex)at));
    return texts;
}

bn_array to_array(const mxArray *value) {
    bn_array array = {0};
    if (!value || mxIsComplex(value) || mxIsSparse(value) || !(mxIsDouble(value) || mxIsSingle(value)))
        return array;
    array.data = mxGetData(value);
    array.dtype = mxIsDouble(value) ? BN_F64 : BN_F32;
    array.rank = (uint32_t)mxGetNumberOfDimensions(value);
    for (size_t axis = 0, stride = 1; axis < array.rank && axis < BN_MAX_RANK;
         stride *= array.shape[axis++]) {
        array.shape[axis] = (size_t)mxGetDimensions(value)[axis];
        array.strides[axis] = (ptrdiff_t)stride;
    }
    return array;
}

#ifdef BNKIT_OCTAVE
mxArray *from_text(const char *text) { return mxCreateString(text); }
#else
/* mxCreateString follows the locale in older MATLAB, so valid UTF-8 becomes UTF-16 here. */
mxArray *from_text(const char *text) {
    mxChar *units = mxCalloc(strlen(text) + 1, sizeof *units);
    size_t count = 0;
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        int more = (*at >= 0xC0) + (*at >= 0xE0) + (*at >= 0xF0);
        uint32_t code = *at++ & (more ? 0x3F >> more : 0x7F);
        while (more--) code = code << 6 | (*at++ & 0x3F);
        if (code >= 0x10000) units[count++] = (mxChar)(0xD7C0 + (code >> 10));
        units[count++] = (mxChar)(code >= 0x10000 ? 0xDC00 + (code & 0x3FF) : code);
    }
    const mwSize shape[2] = {count > 0, count};
    mxArray *made = mxCreateCharArray(2, shape);
    if (count) memcpy(mxGetChars(made), units, count * sizeof *units);
    mxFree(units);
    return made;
}
#endif

mxArray *from_bytes(const void *bytes, size_t length) {
    mxArray *made = mxCreateNumericMatrix(1, (mwSize)length, mxUINT8_CLASS, mxREAL);
    memcpy(mxGetData(made), bytes, length);
    return made;
}

static mxArray *from_array(const bn_node *node) {
    bn_array array;
    bn_node_array(node, &array);
    const size_t *n = array.shape;
    const mwSize shape[BN_MAX_RANK] = {(mwSize)n[0], (mwSize)n[1], (mwSize)n[2], (mwSize)n[3]};
    mxArray *made = mxCreateNumericArray(BN_MAX_RANK, shape, mxDOUBLE_CLASS, mxREAL);
    double *to = mxGetData(made), shift = bn_node_kind(node) == BN_INDEX_ARRAY;
    const double *from = array.data;
    for (size_t l = 0; l < n[3]; l++)
        for (size_t k = 0; k < n[2]; k++)
            for (size_t j = 0; j < n[1]; j++)
                for (size_t i = 0; i < n[0]; i++)
                    *to++ = from[((i * n[1] + j) * n[2] + k) * n[3] + l] + shift;
    return made;
}

mxArray *from_symmetric_stack(const bn_node *node) {
    bn_array array;
    bn_node_array(node, &array);
    const mwSize shape[3] = {(mwSize)array.shape[2], (mwSize)array.shape[1], (mwSize)array.shape[0]};
    mxArray *made = mxCreateNumericArray(3, shape, mxDOUBLE_CLASS, mxREAL);
    memcpy(mxGetData(made), array.data, mxGetNumberOfElements(made) * sizeof(double));
    return made;
}

/* A struct array with the keys of `map`. A key that is no valid name, as a user's may be, gets a number. */
static mxArray *structs_like(const bn_node *map, size_t count) {
    size_t fields = bn_node_length(map);
    const char **names = mxCalloc(fields + 1, sizeof *names);
    for (size_t field = 0; field < fields; field++) {
        const char *key = names[field] = bn_node_key(bn_node_child(map, field));
        bool valid = isalpha((unsigned char)key[0]) && strlen(key) < NAME_ROOM;
        for (const char *at = key; *at; at++) valid = valid && *at > 0 && (isalnum(*at) || *at == '_');
        if (valid) continue;
        char *name = mxCalloc(NAME_ROOM, 1);
        (void)snprintf(name, NAME_ROOM, "unnamed_%zu", field + 1);
        names[field] = name;
    }
    return mxCreateStructMatrix((mwSize)count, 1, (int)fields, names);
}

static void fill(mxArray *structs, size_t at, const bn_node *map) {
    for (int field = 0; field < mxGetNumberOfFields(structs); field++)
        mxSetFieldByNumber(structs, (mwIndex)at, field, from_node(bn_node_child(map, (size_t)field)));
}

mxArray *from_node(const bn_node *node) {
    size_t count = bn_node_length(node);
    mxArray *made = NULL;
    switch (bn_node_kind(node)) {
        case BN_FLAG: return mxCreateLogicalScalar(bn_node_number(node) != 0);
        case BN_NUMBER: return mxCreateDoubleScalar(bn_node_number(node));
        case BN_TEXT: return from_text(bn_node_text(node));
        case BN_ARRAY:
        case BN_INDEX_ARRAY: return from_array(node);
        case BN_MAP:
            made = structs_like(node, 1);
            fill(made, 0, node);
            return made;
        case BN_TABLE:
            made = structs_like(bn_node_child(node, 0), count);
            for (size_t at = 0; at < count; at++) fill(made, at, bn_node_child(node, at));
            return made;
        case BN_LIST:
            made = mxCreateCellMatrix((mwSize)count, 1);
            for (size_t at = 0; at < count; at++)
                mxSetCell(made, (mwIndex)at, from_node(bn_node_child(node, at)));
            return made;
        default: return mxCreateDoubleMatrix(0, 0, mxREAL);
    }
}

void add_field(mxArray *structure, const char *name, mxArray *value) {
    int field = mxAddField(structure, name);
    if (field >= 0) mxSetFieldByNumber(structure, 0, field, value);
}
