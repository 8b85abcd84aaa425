/// XMILE, the OASIS standard for stock-and-flow models, translated to Poise's own text.
#ifndef POISE_XMILE_XMILE_H
#define POISE_XMILE_XMILE_H

#include "base/job.h"

typedef struct poise_translation {
    const char *code;
    const poise_span *origins; ///< For each line of the code: where in the XMILE it comes from.
    struct poise_left_out {
        poise_span where;
        const char *text;
    } * warnings;
    int warning_count;
    bool stockless; ///< Its only state is a clock that stands in for one.
} poise_translation;

/// Whether decoded text begins as XML does, and as no model of ours can.
bool poise_is_xmile(const char *text);
const poise_translation *poise_translate_xmile(poise_pool *pool, const char *text);

#endif
